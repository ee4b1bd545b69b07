import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { ROUNDS } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { median, output, parseTimes, rankwire } from "../programs.js";

const CASES = [
  ["allreduce:64KiB", "allreduce, 64 KiB"],
  ["pingpong:8", "ping-pong, 8 B"],
] as const;

/** Takes OTLP on loopback and discards it. It has a thread of its own, as this one blocks on each job. */
const COLLECTOR = `
  const server = require("node:http").createServer((request, response) => request.resume().on("end", () => response.end()));
  server.listen(0, "127.0.0.1", () => require("node:worker_threads").parentPort.postMessage(server.address().port));`;

export async function tracing(): Promise<void> {
  const collector = new Worker(COLLECTOR, { eval: true });
  const [port] = (await once(collector, "message")) as [number];
  const traced = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}` };
  const command = rankwire("bench", "-n", "2", "--json", ...CASES.map(([name]) => name));
  const microseconds = (environment: NodeJS.ProcessEnv): number[] =>
    output(command, environment)
      .trim()
      .split("\n")
      .flatMap((line) => [...parseTimes(line).values()]);
  const rounds = Array.from({ length: ROUNDS }, () => [{}, traced].map(microseconds));
  await collector.terminate();
  const rows = CASES.map(([, title], index) => {
    const [off, on] = [0, 1].map((column) => median(rounds.map((round) => round[column]![index]!)));
    return [title, ...[off, on, on! / off!].map(figure)];
  });
  printTable(
    "Tracing with default sampling on two ranks, in µs (goal: the allreduce within 1.1 times):",
    ["Case", "Off", "On", "Ratio"],
    rows,
  );
}
