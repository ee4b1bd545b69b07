// Makes a worker thread look to a program as its own process would.
import type { Readable, Writable } from "node:stream";
import { takeSeat } from "../../services/rank/transports/shared-memory/seat";
import { ignoreDebugSignal } from "../signals";
import { handlersOf, PASSED_SIGNALS, signalBit, type ThreadOrders } from "./link";
import { standardInput } from "./streams";

export interface Streams {
  readonly stdout: Writable;
  readonly stderr: Writable;
  readonly hasInput: boolean;
}

function replaceStreams({ stdout, stderr, hasInput }: Streams): void {
  const define = (name: string, get: () => unknown): void =>
    void Object.defineProperty(process, name, { get, configurable: true, enumerable: true });
  define("stdout", () => stdout);
  define("stderr", () => stderr);
  let stdin: Readable | undefined;
  if (hasInput) define("stdin", () => (stdin ??= openInput()));
}

/** As with Node's own, pausing it lets the thread end. */
function openInput(): Readable {
  const input = standardInput() as Readable & { ref?(): void; unref?(): void };
  return input.on("pause", () => input.unref?.()).on("resume", () => input.ref?.());
}

function takeSignals({ seat, words, signals }: ThreadOrders<unknown>): void {
  const isPassed = (event: unknown): event is NodeJS.Signals =>
    PASSED_SIGNALS.includes(event as NodeJS.Signals);
  const at = handlersOf(seat.index);
  process.on("newListener", (event) => {
    if (isPassed(event)) Atomics.or(words, at, signalBit(event));
  });
  process.on("removeListener", (event) => {
    if (isPassed(event) && process.listenerCount(event) === 0) Atomics.and(words, at, ~signalBit(event));
  });

  const die = (signal: NodeJS.Signals): void => {
    signals.postMessage(signal);
    // Until the main thread ends this one.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  };
  const deliver = (signal: NodeJS.Signals): void => {
    if (!process.emit(signal, signal)) die(signal);
  };
  signals.on("message", deliver).unref();

  // A rank that signals its own process means itself, and not the other threads.
  const killProcess = process.kill.bind(process);
  process.kill = (pid, signal = "SIGTERM") => {
    if (pid !== process.pid || !(signal === "SIGKILL" || isPassed(signal))) return killProcess(pid, signal);
    if (process.listenerCount(signal) > 0) setImmediate(deliver, signal);
    else die(signal);
    return true;
  };
}

/** Call it before anything is printed. */
export function becomeRank(orders: ThreadOrders<unknown>, streams: Streams): void {
  takeSeat(orders.seat);
  replaceStreams(streams);
  takeSignals(orders);
  ignoreDebugSignal();
}
