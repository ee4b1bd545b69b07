import { race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, isInstalled, OPEN_MPI_TCP, PYTHON, rankwire } from "../programs.js";

const PROGRAM = [PYTHON, "bench/peers/allreduce.py"];
const CASES = new Map([
  ["allreduce:8", "8 B"],
  ["allreduce:8000000", "8 MB"],
]);

/** One Python program on our package and on mpi4py, with TCP between the ranks in both. */
export function python(): void {
  const probe: Command = [PYTHON, "-c", "import grpc, google.protobuf, mpi4py, numpy"];
  if (!isInstalled("Python", probe, "python3-grpcio python3-protobuf python3-mpi4py python3-numpy")) return;
  const programs = new Map<string, Command>([
    ["Rankwire", rankwire("run", "-n", "2", "--nodes", "2", "--exec", ...PROGRAM)],
    ["mpi4py", ["mpirun", "-n", "2", ...OPEN_MPI_TCP, ...PROGRAM]],
  ]);
  const time = race(programs, [...CASES.keys()]);
  printTable(
    "An allreduce from Python, two ranks over TCP, in µs:",
    ["Size", ...programs.keys(), "Ratio"],
    [...CASES].map(([name, size]) => {
      const [ours, theirs] = [time("Rankwire", name)!, time("mpi4py", name)!];
      return [size, ...[ours, theirs, ours / theirs].map(figure)];
    }),
  );
}
