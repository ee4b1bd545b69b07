import { MpiError } from "../../lib/errors";

function refuse(layout: string, reason: string): never {
  throw new MpiError("MPI_ERR_ARG", `--nodes ${JSON.stringify(layout)} ${reason}`);
}

/**
 * Each rank's node. "3" is three nodes with blocks of ranks as even as can be. "a:3,b" is three ranks on a
 * and one on b, repeated until all ranks are placed.
 */
export function layOut(layout: string, size: number): string[] {
  if (/^\s*\d+\s*$/.test(layout)) {
    const nodes = Number(layout);
    if (nodes < 1 || nodes > size) refuse(layout, `must be from 1 to the number of ranks, ${size}`);
    return Array.from({ length: size }, (_, rank) => `node${Math.floor((rank * nodes) / size)}`);
  }
  const round = layout.split(",").flatMap((entry) => {
    const [, name, count = "1"] = /^([\w.-]+)(?::([1-9]\d{0,5}))?$/.exec(entry.trim()) ?? [];
    if (name === undefined) refuse(layout, "must be a number of nodes, or a list such as a:3,b:1 or a,b");
    return Array<string>(Number(count)).fill(name);
  });
  if (round.length > size) refuse(layout, `places ${round.length} ranks, but the job has ${size}`);
  return Array.from({ length: size }, (_, rank) => round[rank % round.length]!);
}

/** Beyond this, each pair's ring would be too small to be of use. */
const MAX_RANKS_PER_PROCESS = 256;

/** Refuses processes that are too large, or whose ranks would be on several nodes. */
export function checkProcesses(size: number, ranksPerProcess: number, nodes?: readonly string[]): void {
  if (Math.min(size, ranksPerProcess) > MAX_RANKS_PER_PROCESS) {
    const detail = `a process takes at most ${MAX_RANKS_PER_PROCESS} ranks: lower --ranks-per-process`;
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  const stray =
    nodes?.findIndex((node, rank) => rank % ranksPerProcess > 0 && node !== nodes[rank - 1]) ?? -1;
  if (stray < 0) return;
  throw new MpiError(
    "MPI_ERR_ARG",
    `ranks ${stray - 1} and ${stray} share a process, but --nodes puts them on two nodes: ` +
      `give each node blocks of ${ranksPerProcess} ranks, or change --ranks-per-process`,
  );
}
