import { race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, isInstalled, PYTHON, rankwire, scratchFolder } from "../programs.js";

const CALLS = new Map([
  ["write", "writeAtAll, new file"],
  ["array", "writeArray, new file"],
  ["replace", "writeArray, over a file"],
  ["read", "readArray"],
]);
const PIECES = new Map([
  ["square", "32 KiB"],
  ["narrow", "32 B"],
]);

/** Collective I/O beside Open MPI's. TMPDIR chooses the file system. */
export function files(): void {
  const programs = new Map<string, Command>([
    ["Rankwire", rankwire("run", "-n", "4", "bench/sections/files-ranks.ts", scratchFolder)],
  ]);
  if (isInstalled("mpi4py", [PYTHON, "-c", "import mpi4py, numpy"], "python3-mpi4py python3-numpy"))
    programs.set("Open MPI", [
      "mpirun",
      "--oversubscribe",
      "-n",
      "4",
      PYTHON,
      "bench/peers/files.py",
      scratchFolder,
    ]);
  const rows = [...PIECES].flatMap(([layout, piece]) =>
    [...CALLS].map(([call, title]) => ({ name: `${call}:${layout}`, cells: [title, piece] })),
  );
  const time = race(
    programs,
    rows.map(({ name }) => name),
  );
  const titles = [...programs.keys()];
  printTable(
    "256 MiB of float64 on a grid of 2 × 2 ranks, from opening to closing, in ms:",
    ["Call", "Pieces", ...titles],
    rows.map(({ name, cells }) => [...cells, ...titles.map((title) => figure(time(title, name)! / 1000))]),
  );
}
