// What a process's main thread and the threads of its ranks share.
import { constants } from "node:os";
import type { MessagePort } from "node:worker_threads";
import type { Seat } from "../../services/rank/transports/shared-memory/arena";
import { ENDING_SIGNALS, USER_SIGNALS } from "../signals";

/** Node gives signals to the main thread alone, which passes these on. */
export const PASSED_SIGNALS: readonly NodeJS.Signals[] = [...ENDING_SIGNALS, ...USER_SIGNALS];

export function signalBit(signal: NodeJS.Signals): number {
  return 1 << constants.signals[signal];
}

/** The first of the shared words: 0, or 1 + the index of the thread that is writing to a stream that all share. */
export const WRITER = 0;

/** The word with a bit for each signal that a thread has a handler for. */
export const handlersOf = (index: number): number => 1 + index;

export interface ThreadOrders<Task> {
  readonly seat: Seat;
  readonly words: Int32Array;
  /** Carries the names of signals: to the thread those that it handles, and from it those that it sends itself. */
  readonly signals: MessagePort;
  readonly task: Task;
}
