// The main thread of a process of several ranks. It runs no program, so it is always free to take a signal.
import { randomBytes } from "node:crypto";
import { MessageChannel, Worker } from "node:worker_threads";
import { makeSeats } from "../../services/rank/transports/shared-memory/arena";
import type { Exit } from "../launch/rank-link";
import { handlersOf, PASSED_SIGNALS, signalBit, type ThreadOrders, WRITER } from "./link";

export interface HostListener {
  /** A thread has failed in a way that it could not report itself, as when its heap is full. */
  onError(index: number, error: Error): void;
  onExit(index: number, exit: Exit, isLast: boolean): void;
  /** No rank that is left handles this signal, so it ends the process. */
  onFatalSignal(signal: NodeJS.Signals): void;
}

/** Runs the module `entry` in one thread for each task. It must begin with `becomeRank`. */
export function hostThreads(entry: string, tasks: readonly unknown[], listener: HostListener): void {
  const words = new Int32Array(new SharedArrayBuffer(4 * handlersOf(tasks.length)));
  // Every rank ignores it, also before its thread has started.
  words.fill(signalBit("SIGUSR1"), handlersOf(0));
  const handles = (index: number, signal: NodeJS.Signals): boolean =>
    (Atomics.load(words, handlersOf(index)) & signalBit(signal)) !== 0;
  const living = new Map<number, (signal: NodeJS.Signals) => void>();

  for (const seat of makeSeats(tasks.length, randomBytes(6).toString("hex"))) {
    const { index } = seat;
    const { port1, port2: signals } = new MessageChannel();
    const workerData: ThreadOrders<unknown> = { seat, words, signals, task: tasks[index] };
    // Threads write for themselves. Piping their output here would make the descriptors non-blocking.
    const worker = new Worker(entry, { workerData, transferList: [signals], stdout: true, stderr: true });
    let killedBy: NodeJS.Signals | null = null;
    const kill = (signal: NodeJS.Signals): void => {
      killedBy ??= signal;
      void worker.terminate();
    };
    living.set(index, (signal) => (handles(index, signal) ? port1.postMessage(signal) : kill(signal)));
    port1.on("message", kill);
    worker.on("error", (error: Error) => listener.onError(index, error));
    worker.on("exit", (code) => {
      living.delete(index);
      Atomics.compareExchange(words, WRITER, 1 + index, 0);
      Atomics.notify(words, WRITER);
      listener.onExit(index, { code: killedBy ? null : code, signal: killedBy }, living.size === 0);
    });
  }

  for (const signal of PASSED_SIGNALS) {
    process.on(signal, () => {
      if (![...living.keys()].some((index) => handles(index, signal))) listener.onFatalSignal(signal);
      else for (const deliver of living.values()) deliver(signal);
    });
  }
}
