import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { caseName, caseTitle, parseCase } from "../../cli/bench/cases.js";
import { BASELINE, contestants, OURS, race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, isInstalled, scratchFolder } from "../programs.js";

const CASES = ["fence:1", "fence:1000"].map(parseCase);

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Fences on the embedded store and on Redis, beside Open MPI. */
export async function fences(): Promise<void> {
  if (!isInstalled("Redis", ["redis-server", "--version"], "redis-server")) return;
  const all = contestants();
  const ours = all.get(OURS)!;
  const port = String(await freePort());
  const onRedis: Command = [...ours, "--redis", `redis://127.0.0.1:${port}`];
  const programs = new Map<string, Command>([
    ["Embedded", ours],
    ["Redis, 1 replica", onRedis],
    ["Redis, 2 replicas", [...onRedis, "--window-replicas", "2"]],
  ]);
  if (all.has(BASELINE)) programs.set(BASELINE, all.get(BASELINE)!);
  const flags = ["--bind", "127.0.0.1", "--port", port, "--save", ""];
  const redis = spawn("redis-server", flags, { cwd: scratchFolder, stdio: "ignore" });
  try {
    const time = race(programs, CASES.map(caseName));
    const titles = [...programs.keys()];
    const rows = CASES.map((one) => [
      caseTitle(one),
      ...titles.map((title) => figure(time(title, caseName(one)))),
    ]);
    printTable("Fences of two ranks, by store, in µs:", ["Case", ...titles], rows);
  } finally {
    redis.kill();
  }
}
