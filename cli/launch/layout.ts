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
