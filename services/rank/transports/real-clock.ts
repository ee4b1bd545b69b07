import { performance } from "node:perf_hooks";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Clock } from "../ports/clock";

/** Up to this many misses in a row cost only a turn of the event loop. */
const QUICK_MISSES = 256;
const MAX_BACK_OFF_MS = 8;

/**
 * Real time. Waking from epoll costs more than a small message does, so a rank that waits keeps its event
 * loop turning for `pollSeconds` after its last call began, and only then sleeps.
 */
export class RealClock implements Clock {
  readonly #pollMs: number;
  #waiting = false;
  #polling = false;
  #renewed = false;
  #pollUntilMs = 0;

  constructor(pollSeconds: number) {
    this.#pollMs = pollSeconds * 1000;
  }

  now(): number {
    return performance.now() / 1000;
  }

  backOff(misses: number): Promise<void> {
    return misses <= QUICK_MISSES
      ? nextTurn()
      : sleep(Math.min(Math.floor(misses / QUICK_MISSES), MAX_BACK_OFF_MS));
  }

  setWaiting(waiting: boolean): void {
    this.#waiting = waiting;
    if (waiting) this.keepPolling();
  }

  /** Renews the polling time, if the rank waits: more traffic is likely to follow. */
  keepPolling(): void {
    this.#renewed = true;
    if (this.#polling || !this.#waiting || this.#pollMs === 0) return;
    this.#polling = true;
    setImmediate(this.#poll);
  }

  /** Sleeps from now on, until the next call or traffic: whoever must answer needs this core. */
  stopPolling(): void {
    this.#renewed = false;
    this.#pollUntilMs = 0;
  }

  readonly #poll = (): void => {
    const nowMs = performance.now();
    if (this.#renewed) this.#pollUntilMs = nowMs + this.#pollMs;
    this.#renewed = false;
    this.#polling = this.#waiting && nowMs < this.#pollUntilMs;
    if (this.#polling) setImmediate(this.#poll);
  };
}
