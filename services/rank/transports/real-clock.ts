import { performance } from "node:perf_hooks";
import { WallClock } from "./wall-clock";

/**
 * Real time for a rank with a process to itself. Waking from epoll costs more than a small message does, so a rank that waits
 * keeps its event loop turning for `pollSeconds` after its last call began, and only then sleeps.
 */
export class RealClock extends WallClock {
  readonly #pollMs: number;
  #waiting = false;
  #polling = false;
  #renewed = false;
  #pollUntilMs = 0;

  constructor(pollSeconds: number) {
    super();
    this.#pollMs = pollSeconds * 1000;
  }

  setWaiting(waiting: boolean): void {
    this.#waiting = waiting;
    if (waiting) this.keepPolling();
  }

  keepPolling(): void {
    this.#renewed = true;
    if (this.#polling || !this.#waiting || this.#pollMs === 0) return;
    this.#polling = true;
    setImmediate(this.#poll);
  }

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
