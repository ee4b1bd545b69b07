// SimGrid as a peer: the same platform and costs as Rankwire's defaults, and traces to give both.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

export const COSTS = {
  os: "0:2e-5:1e-9;4096:4e-5:5e-10",
  or: "0:3e-5:1e-9",
  ois: "0:1e-5:0",
  asyncSmallThresh: 65536,
};

/** Runs `smpirun` in `folder`, on hosts of 1 Gflop/s that are 50 µs apart, with links of 1.25 GB/s. */
export function smpirun(folder: string, size: number, args: string[], costs: object = {}): string {
  writeFileSync(
    join(folder, "platform.xml"),
    `<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd"><platform version="4.1">
     <cluster id="c" prefix="h" suffix="" radical="0-${size - 1}" speed="1Gf" bw="1.25GBps" lat="25us"
       sharing_policy="SPLITDUPLEX"/></platform>`,
  );
  writeFileSync(join(folder, "hosts"), Array.from({ length: size }, (_, host) => `h${host}\n`).join(""));
  const config = [
    "network/model:CM02",
    "network/crosstraffic:0",
    "network/TCP-gamma:0",
    ...Object.entries(costs).map(
      ([key, value]) => `smpi/${key.replace(/[A-Z]/g, "-$&").toLowerCase()}:${value}`,
    ),
  ];
  const all = [
    "-np",
    `${size}`,
    "-platform",
    "platform.xml",
    "-hostfile",
    "hosts",
    ...config.map((entry) => `--cfg=${entry}`),
  ];
  const { status, stderr } = spawnSync("smpirun", [...all, ...args], { cwd: folder, encoding: "utf8" });
  if (status !== 0) throw new Error(`smpirun failed:\n${stderr.slice(-2000)}`);
  return stderr;
}

/** SimGrid's prediction for a file that lists one trace for each rank. */
export function simgridSeconds(folder: string, size: number, list: string, costs: object = {}): number {
  const log = smpirun(folder, size, ["-replay", list], costs);
  const seconds = /Simulation time ([\d.e-]+)/.exec(log)?.[1];
  if (seconds === undefined) throw new Error(`SimGrid gave no time:\n${log.slice(-2000)}`);
  return Number(seconds);
}

/** Writes a file for each rank, and gives the file that lists them. */
export function writeTrace(folder: string, ranks: string[][]): string {
  const files = ranks.map((actions, rank) => {
    const path = join(folder, `rank-${rank}.txt`);
    writeFileSync(path, ["init", ...actions, "finalize"].map((action) => `${rank} ${action}\n`).join(""));
    return path;
  });
  writeFileSync(join(folder, "list.txt"), `${files.join("\n")}\n`);
  return join(folder, "list.txt");
}

/** Rounds of computing and of messages between random pairs, in every regime and manner. It cannot deadlock. */
export function randomTrace(size: number, rounds: number, random: () => number): string[][] {
  const ranks = Array.from({ length: size }, (): string[] => []);
  const below = (limit: number): number => Math.floor(random() * limit);
  // Every message has a tag of its own, as SimGrid can mismatch an eager message and a larger one with one tag.
  for (let round = 0, tag = 0; round < rounds; round++) {
    const style = below(4);
    const waits = ranks.map((): string[] => []);
    for (let count = 0; count < size * (1 + below(2)); count++, tag++) {
      const source = below(size);
      const dest = (source + 1 + below(size - 1)) % size;
      const bytes = [0, 65535, 65536][below(20)] ?? Math.floor(10 ** (random() * 6.3));
      ranks[source]!.push(`${style === 0 ? "send" : "isend"} ${dest} ${tag} ${bytes}`);
      ranks[dest]!.push(`${style === 0 ? "recv" : "irecv"} ${source} ${tag} ${bytes}`);
      for (const end of [source, dest]) waits[end]!.push(`wait ${source} ${dest} ${tag}`);
    }
    ranks.forEach((actions, rank) => {
      if (below(2) === 0) actions.push(`compute ${below(5e5)}`);
      if (style === 1) actions.push(...waits[rank]!);
      else if (style > 1 && waits[rank]!.length > 0) actions.push("waitall");
    });
  }
  return ranks;
}
