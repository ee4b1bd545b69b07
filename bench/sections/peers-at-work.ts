// Cases that each need a peer of their own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import {
  type Command,
  isInstalled,
  median,
  OPEN_MPI_TCP,
  openMpi,
  output,
  PYTHON,
  rankwire,
  scratchFolder,
} from "../programs.js";

function duel(ours: Command, peer: Command | undefined, name: string): string[] {
  const time = race(
    new Map(
      peer
        ? [
            ["ours", ours],
            ["peer", peer],
          ]
        : [["ours", ours]],
    ),
    [name],
  );
  return cells(time("ours", name)! / 1000, (time("peer", name) ?? NaN) / 1000);
}

function cells(oursMs: number, peerMs: number): string[] {
  return [oursMs, peerMs, oursMs / peerMs].map(figure);
}

function startUpMs(command: Command): number {
  const once = (): number => {
    const startMs = performance.now();
    output(command);
    return performance.now() - startMs;
  };
  return median(Array.from({ length: 5 }, once));
}

export function peersAtWork(): void {
  const mpirun = openMpi();
  const hasMpi4py = isInstalled("mpi4py", [PYTHON, "-c", "import mpi4py"], "python3-mpi4py");
  const mpi4py: Command = ["mpirun", "-n", "2", ...OPEN_MPI_TCP, PYTHON, "bench/peers/objects.py"];
  const hello = join(scratchFolder, "hello.ts");
  writeFileSync(
    hello,
    'import { run } from "rankwire";\nawait run((world) => console.log(world.rank, world.size));\n',
  );
  const yielding = [...OPEN_MPI_TCP, "--mca", "mpi_yield_when_idle", "1"];
  printTable(
    "Beside Open MPI over TCP, in ms:",
    ["Case", "Rankwire", "Peer", "Ratio", "Goal"],
    [
      [
        "alltoall of 100,000 small objects (mpi4py)",
        ...duel(rankwire("bench", "-n", "2", "--json"), hasMpi4py ? mpi4py : undefined, "objects:100000"),
        "1",
      ],
      [
        "allreduce, 1 MiB, 8 ranks (yielding on)",
        ...duel(rankwire("bench", "-n", "8", "--json"), mpirun?.(8, yielding), "allreduce:1048576"),
        "1.3",
      ],
      [
        "four ranks start, print and exit",
        ...cells(
          startUpMs(rankwire("run", "-n", "4", hello)),
          mpirun ? startUpMs(mpirun(4, OPEN_MPI_TCP)) : NaN,
        ),
        "2",
      ],
    ],
  );
}
