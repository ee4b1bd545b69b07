import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type Communicator, simulate } from "rankwire";
import { caseName, caseTitle, parseCase } from "../../cli/bench/cases.js";
import { BASELINE, race, shortJob } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import {
  type Command,
  isInstalled,
  OPEN_MPI_TCP,
  openMpi,
  output,
  rankwire,
  scratchFolder,
} from "../programs.js";

/** The most that each case should take, as a multiple of Open MPI's time over TCP: in memory, and on Redis. */
const GOALS: Readonly<Record<string, readonly number[]>> = {
  "fence:1": [4, 7],
  "fence:1000": [2, 3],
  lock: [4],
  "put:16MiB": [2],
  "get:16MiB": [2],
};
const FENCE = "fence:1";

function longJob(...flags: string[]): Command {
  return rankwire("bench", "-n", "2", ...flags, "--json");
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** `measure` gets the flags for so many shards on a Redis of its own. Does nothing where Redis is missing. */
async function withRedis(
  measure: (flags: (shards: number) => string[], port: string) => void,
): Promise<void> {
  if (!isInstalled("Redis", ["redis-server", "--version"], "redis-server")) return;
  const port = String(await freePort());
  const flags = ["--bind", "127.0.0.1", "--port", port, "--save", ""];
  const redis = spawn("redis-server", flags, { cwd: scratchFolder, stdio: "ignore" });
  try {
    measure((shards) => ["--redis", `redis://127.0.0.1:${port}`, "--window-replicas", String(shards)], port);
  } finally {
    redis.kill();
  }
}

/** Prints the cases that have a goal for `store`, which is for a short job. The first two programs get a ratio. */
function againstOpenMpi(title: string, store: 0 | 1, programs: Map<string, Command>): void {
  const mpirun = openMpi();
  if (mpirun) programs.set(BASELINE, mpirun(2, OPEN_MPI_TCP));
  const titles = [...programs.keys()];
  const rated = titles.slice(0, 2);
  const cases = Object.keys(GOALS).filter((text) => GOALS[text]![store] !== undefined);
  const time = race(programs, cases.map(parseCase).map(caseName));
  const rows = cases.map((text) => {
    const name = caseName(parseCase(text));
    const ratios = rated.map((title) => time(title, name)! / (time(BASELINE, name) ?? NaN));
    const figures = [...titles.map((title) => time(title, name)), ...ratios, GOALS[text]![store]];
    return [caseTitle(parseCase(text)), ...figures.map(figure)];
  });
  printTable(title, ["Case", ...titles, ...rated.map((one) => `${one} ÷ Open MPI`), "Goal"], rows);
}

/** One-sided calls of two ranks, with the store in memory. */
export function windows(): void {
  const programs = new Map([
    ["Short job", shortJob(2)],
    ["Long job", longJob()],
    ["Short, TCP", shortJob(2, "--nodes", "2")],
    ["Short, no `local`", [...shortJob(2), "--allocate"] as const],
  ]);
  againstOpenMpi("Windows of two ranks, in µs:", 0, programs);
}

/** A fence's time on Redis, and the commands that it costs there. */
export function windowsOnRedis(): Promise<void> {
  return withRedis((flags, port) => {
    const programs = new Map([
      ["Short job", shortJob(2, ...flags(1))],
      ["Long job", longJob(...flags(1))],
      ["Short, 2 shards", shortJob(2, ...flags(2))],
    ]);
    againstOpenMpi("Fences of two ranks on Redis, in µs:", 1, programs);
    const rows = [1, 2].flatMap((shards) =>
      [2, 8].map((ranks) => {
        const program = ["bench/sections/windows-redis-ranks.ts", port];
        const text = output(rankwire("run", "-n", String(ranks), ...flags(shards), ...program));
        const calls = (JSON.parse(text) as [string, number][]).sort((a, b) => b[1] - a[1]);
        const listed = calls.map(([name, count]) => `${figure(count)} ${name.toUpperCase()}`);
        const total = calls.reduce((sum, [, count]) => sum + count, 0);
        return [`${ranks} ranks, ${shards} shard${shards > 1 ? "s" : ""}`, figure(total), listed.join(", ")];
      }),
    );
    printTable(
      "Commands that Redis runs for one fence, with those inside scripts:",
      ["Job", "In all", "Which"],
      rows,
    );
  });
}

async function simulatedFenceSeconds(world: Communicator): Promise<number> {
  const FENCES = 10;
  await using win = await world.createWindow(new Float64Array(1));
  await win.fence();
  const start = world.wtime();
  for (let count = 0; count < FENCES; count++) {
    await win.accumulate(Float64Array.of(1), "sum", { target: (world.rank + 1) % world.size });
    await win.fence();
  }
  return (world.wtime() - start) / FENCES;
}

/** How a fence with one accumulate a rank grows with the job. */
export async function fenceGrowth(): Promise<void> {
  const mpirun = openMpi();
  const rows = [2, 4, 8, 16, 32].map((ranks) => {
    const programs = new Map([["Rankwire", shortJob(ranks)]]);
    if (mpirun) programs.set(BASELINE, mpirun(ranks, OPEN_MPI_TCP));
    const time = race(programs, [FENCE]);
    const [own, peer] = [time("Rankwire", FENCE)!, time(BASELINE, FENCE)];
    return [String(ranks), ...[own, own / ranks, peer].map(figure)];
  });
  printTable("A fence on this host, in µs:", ["Ranks", "Rankwire", "For each rank", BASELINE], rows);

  const shardCounts = [1, 8];
  const simulated: string[][] = [];
  for (const size of [2, 32, 256, 1024]) {
    const row = [size.toLocaleString("en")];
    for (const windowReplicas of shardCounts) {
      const { results } = await simulate({ size, platform: { windowReplicas } }, simulatedFenceSeconds);
      row.push(Math.round(1e6 * Math.max(...results)).toLocaleString("en"));
    }
    simulated.push(row);
  }
  const head = shardCounts.map((count) => `${count} shard${count > 1 ? "s" : ""}`);
  printTable("A fence on the simulator's default platform, in µs:", ["Ranks", ...head], simulated);
}
