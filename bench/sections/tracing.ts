import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { figure, printTable } from "../markdown.js";
import { median, rankwire, times } from "../programs.js";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const CASES = new Map([
  ["allreduce:65536", "allreduce, 64 KiB"],
  ["pingpong:8", "ping-pong, 8 B"],
]);

/** Takes OTLP on loopback and discards it. It has a thread of its own, as this one blocks on each job. */
const COLLECTOR = `
  const server = require("node:http").createServer((request, response) => request.resume().on("end", () => response.end()));
  server.listen(0, "127.0.0.1", () => require("node:worker_threads").parentPort.postMessage(server.address().port));`;

export async function tracing(): Promise<void> {
  const collector = new Worker(COLLECTOR, { eval: true });
  const [port] = (await once(collector, "message")) as [number];
  const traced = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}` };
  const command = rankwire("bench", "-n", "2", "--json");
  const rounds = Array.from({ length: ROUNDS }, () =>
    [{}, traced].map((environment) => times(command, [...CASES.keys()], environment)),
  );
  await collector.terminate();
  const rows = [...CASES].map(([name, title]) => {
    const [off, on] = [0, 1].map((column) => median(rounds.map((round) => round[column]!.get(name)!)));
    return [title, ...[off, on, on! / off!].map(figure)];
  });
  printTable(
    "Tracing with default sampling on two ranks, in µs (goal: the allreduce within 1.1 times):",
    ["Case", "Off", "On", "Ratio"],
    rows,
  );
}
