// Time to solution of the example, beside the same program in mpi4py.
import { ROUNDS } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, isInstalled, median, OPEN_MPI_TCP, output, PYTHON, rankwire } from "../programs.js";

const GRID = process.env.BENCH_GRID ?? "400";

function solve(command: Command): { iterations: number; solving: number; whole: number } {
  const startMs = performance.now();
  // A rank is one thread on both sides.
  const text = output(command, { OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" });
  return {
    iterations: Number(/(\d+) iterations/.exec(text)?.[1]),
    solving: Number(/solved in (\S+) s/.exec(text)?.[1]),
    whole: (performance.now() - startMs) / 1000,
  };
}

export function conjugateGradients(): void {
  const ours = rankwire("run", "-n", "2", "examples/conjugate-gradients.ts", "--grid", GRID);
  const programs = new Map<string, Command>([
    ["Rankwire", ours],
    ["Rankwire, exact sums", [...ours, "--exact"]],
  ]);
  for (const library of ["NumPy", "SciPy"]) {
    const [title, name] = [`mpi4py with ${library}`, library.toLowerCase()];
    if (isInstalled(title, [PYTHON, "-c", `import mpi4py, ${name}`], `python3-mpi4py python3-${name}`))
      programs.set(title, [
        "mpirun",
        "-n",
        "2",
        ...OPEN_MPI_TCP,
        PYTHON,
        "bench/peers/conjugate-gradients.py",
        GRID,
        name,
      ]);
  }
  const rounds = Array.from({ length: ROUNDS }, () => [...programs.values()].map(solve));
  printTable(
    `Conjugate gradients on a grid of ${GRID} × ${GRID}, two ranks, in seconds:`,
    ["Program", "Iterations", "Solving", "Whole job"],
    [...programs.keys()].map((title, index) => {
      const middle = (field: "iterations" | "solving" | "whole"): number =>
        median(rounds.map((round) => round[index]![field]));
      return [title, String(middle("iterations")), figure(middle("solving")), figure(middle("whole"))];
    }),
  );
}
