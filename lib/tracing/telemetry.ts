// Exports run in a thread of their own. So they go on while a rank computes, their sockets and retry timers
// neither keep the process alive nor hide a deadlock, and `exit`, which cannot await, can still wait for them.
import { once } from "node:events";
import { join } from "node:path";
import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import { messageOf, MpiError } from "../errors";
import type { Log } from "../log";
import type { TelemetryConfig } from "./config";
import type { ProgramSpans } from "./program-spans";
import type { Reading, Recorder, Source, SpanRecord } from "./records";
import { Counter, type TelemetryBatch, type Started, type ThreadData } from "./thread/link";

/** The longest that the end of a process waits for the exporting thread. */
const EXIT_PATIENCE_MS = 1800;

/** The traces and metrics of all services in this thread. */
export class Telemetry implements Recorder {
  readonly config: TelemetryConfig;
  readonly isTracing: boolean;
  /** Set once a user's program has been adopted. */
  program: ProgramSpans | undefined;

  readonly #log: Log;
  readonly #thread: Worker;
  readonly #counters = new BigInt64Array(new SharedArrayBuffer(8 * Object.keys(Counter).length));
  readonly #troubles = new MessageChannel();
  readonly #readers = new Map<string, readonly [Source, () => Reading[]]>();
  readonly #finishers = new Set<() => void>();
  #spans: SpanRecord[] = [];
  #queued = 0;
  #overflowed = 0;
  #deliveredAtMs = 0;
  #hasEnded = false;

  private constructor(config: TelemetryConfig, log: Log) {
    this.config = config;
    this.isTracing = config.spanExporters.length > 0;
    this.#log = log;
    const workerData: ThreadData = { config, counters: this.#counters, troubles: this.#troubles.port2 };
    this.#thread = new Worker(join(__dirname, "thread", "main.js"), {
      workerData,
      transferList: [workerData.troubles],
      // The program's preloads and its debugger are not for this thread.
      execArgv: [],
      env: { ...process.env, NODE_OPTIONS: "" },
    });
  }

  static async start(config: TelemetryConfig, log: Log): Promise<Telemetry> {
    const telemetry = new Telemetry(config, log);
    const thread = telemetry.#thread;
    const [{ refusal }] = (await once(thread, "message")) as [Started];
    thread.unref();
    if (refusal !== undefined) throw new MpiError("MPI_ERR_ARG", refusal);
    thread.on("error", (error) => {
      telemetry.#hasEnded = true;
      telemetry.#warn(`traces and metrics have stopped: ${messageOf(error)}`);
    });
    setInterval(() => telemetry.hurry(), config.exportDelayMs).unref();
    process.on("exit", () => telemetry.#end());
    return telemetry;
  }

  record(span: SpanRecord): void {
    if (!this.isTracing || this.#hasEnded) return;
    const { maxQueuedSpans, spansPerExport, exportDelayMs } = this.config;
    if (this.#queued - this.#count("Exported") - this.#count("Failed") >= maxQueuedSpans) {
      this.#overflowed++;
      return;
    }
    this.#queued++;
    // The timer cannot fire in a rank that never lets the event loop turn.
    const isDue = performance.now() - this.#deliveredAtMs > 2 * exportDelayMs;
    if (this.#spans.push(span) >= spansPerExport || isDue) this.#deliver([], false);
  }

  announce(traceId: string): void {
    if (this.isTracing) this.#log.info({ trace: traceId }, "trace started", `rankwire: trace ID ${traceId}`);
  }

  measure(source: Source, read: () => Reading[]): void {
    if (this.config.metricProtocol === undefined && this.config.prometheus === undefined) return;
    this.#readers.set(`${source.service}/${source.instance}`, [source, read]);
    this.hurry();
  }

  hurry(): void {
    if (this.#spans.length > 0 || this.#readers.size > 0) this.#deliver(this.#read(), false);
  }

  beforeExit(finish: () => void): () => void {
    this.#finishers.add(finish);
    return () => void this.#finishers.delete(finish);
  }

  /** Flushes before one of these signals ends the process. A process that handles the signal is left to it. */
  flushOn(signals: readonly NodeJS.Signals[]): void {
    for (const signal of signals) {
      // It is gone before the other listeners run, as some of them count who else is listening.
      process.prependOnceListener(signal, () => {
        if (process.listenerCount(signal) > 0) return this.hurry();
        this.#end();
        process.kill(process.pid, signal);
      });
    }
  }

  #warn(message: string): void {
    this.#log.warn({}, message, `rankwire: ${message}`);
  }

  #count(name: keyof typeof Counter): number {
    return Number(Atomics.load(this.#counters, Counter[name]));
  }

  #read(): TelemetryBatch["readings"] {
    const dropped: Reading = ["rankwire.spans.dropped", this.#overflowed + this.#count("Failed")];
    return [...this.#readers.values()].map(([source, read], index) => [
      source,
      index === 0 ? [...read(), dropped] : read(),
    ]);
  }

  #deliver(readings: TelemetryBatch["readings"], isLast: boolean): void {
    this.#thread.postMessage({ spans: this.#spans, readings, isLast } satisfies TelemetryBatch);
    this.#spans = [];
    this.#deliveredAtMs = performance.now();
  }

  #end(): void {
    if (this.#hasEnded) return;
    for (const finish of [...this.#finishers]) finish();
    this.#hasEnded = true;
    this.#deliver(this.#read(), true);
    Atomics.wait(this.#counters, Counter.Flushed, 0n, EXIT_PATIENCE_MS);
    this.#reportDropped();
  }

  #reportDropped(): void {
    const total = this.#queued + this.#overflowed;
    const dropped = total - this.#count("Exported");
    if (dropped === 0) return;
    const trouble = receiveMessageOnPort(this.#troubles.port1)?.message as string | undefined;
    const reason =
      dropped === this.#overflowed
        ? "they came faster than the collector took them. Trace fewer calls, or raise OTEL_BSP_MAX_QUEUE_SIZE"
        : `the collector ${trouble ? `failed (${trouble})` : "did not take them in time"}. Check that it runs at its endpoint`;
    this.#warn(`dropped ${dropped} of ${total} spans: ${reason}`);
  }
}
