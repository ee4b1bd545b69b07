import * as timers from "node:timers";
import * as promisedTimers from "node:timers/promises";

// Taken as the library loads, because a test that runs ranks in its own thread may mock them afterwards.
export const { setImmediate, setTimeout, clearTimeout } = timers;
export const { setImmediate: nextTurn, setTimeout: sleep } = promisedTimers;
export const nextTick = process.nextTick.bind(process);

/** Past this, setTimeout would fire at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** A delay that Node's timers can take. */
export function timerMs(seconds: number): number {
  return Math.min(Math.round(seconds * 1000), MAX_TIMEOUT_MS);
}

/** Starts a timer that does not keep the process alive, and gives the function that cancels it. */
export function after(seconds: number, expire: () => void): () => void {
  const timer = setTimeout(expire, timerMs(seconds)).unref();
  return () => clearTimeout(timer);
}

/**
 * Runs `action` once promises have stopped settling, before the event loop turns. So a loop of awaited calls
 * runs on undisturbed, yet nothing is left behind when the program starts to wait.
 */
export function whenIdle(action: () => void): void {
  void Promise.resolve().then(() => nextTick(action));
}
