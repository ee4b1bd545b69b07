import { nextTick } from "../../../lib/timer";
import type { TimedCall } from "./timed-call";

/** The library's own work at the start of a call takes less than this, and a millisecond for each megabyte. */
const START_MS = 1;
const BYTES_PER_MS = 1e6;

const SETTLED = Promise.resolve();

/** How the time since the last call's end was spent. The parts follow each other in this order. */
export interface Shares {
  readonly computeMs: number;
  /** Until the call's latecomer entered. */
  readonly waitMs: number;
  readonly transferMs: number;
}

/**
 * Divides a rank's time into computing, waiting for a latecomer and transferring. Time that ends with the start of
 * a call was computing, and time that ends with the end of a call belongs to that call. So calls that overlap count
 * once, and a receive that stands open while the program works costs nothing.
 */
export class TimeAccount {
  waitMs = 0;
  transferMs = 0;
  /** By the world rank that was late. */
  readonly blameMs = new Map<number, number>();
  /** When the program was last seen to work. */
  computedUntilMs: number;
  /** When the last call ended. */
  #settledMs: number;
  readonly #rank: number;
  readonly #realClock: (() => number) | undefined;
  #pending = 0;
  #startingBytes = 0;
  #awaitsYield = false;

  /** With `realClock`, it also sees a program compute between starting a call and awaiting it. */
  constructor(rank: number, startMs: number, realClock?: () => number) {
    this.#rank = rank;
    this.computedUntilMs = this.#settledMs = startMs;
    this.#realClock = realClock;
  }

  /** Since then, the rank has been in a call if it has one unfinished, and has computed otherwise. */
  get lastEventMs(): number {
    return Math.max(this.computedUntilMs, this.#settledMs);
  }

  /** The program has not let the event loop turn since a call began, or ended beside another. */
  get isWorking(): boolean {
    return this.#awaitsYield;
  }

  began({ call, startMs }: TimedCall): void {
    this.#pending++;
    this.#startingBytes += call.byteLength ?? 0;
    this.computedUntilMs = startMs;
    this.#awaitYield();
  }

  ended({ call, latestRank, latestMs }: TimedCall, endMs: number): Shares {
    const fromMs = this.lastEventMs;
    // A lock waits for every holder before it, and names one. A latecomer's clock may be another host's.
    const untilMs = call.name === "lock" || call.name === "lockAll" ? endMs : Math.min(latestMs, endMs);
    const waitMs = latestRank === this.#rank ? 0 : Math.max(0, untilMs - fromMs);
    const shares = { computeMs: fromMs - this.#settledMs, waitMs, transferMs: endMs - fromMs - waitMs };
    if (waitMs > 0) this.blameMs.set(latestRank, (this.blameMs.get(latestRank) ?? 0) + waitMs);
    this.waitMs += waitMs;
    this.transferMs += shares.transferMs;
    this.#settledMs = endMs;
    if (--this.#pending > 0) this.#awaitYield();
    return shares;
  }

  #awaitYield(): void {
    if (this.#awaitsYield || this.#realClock === undefined) return;
    this.#awaitsYield = true;
    void SETTLED.then(this.#afterMicrotasks);
  }

  /** A tick that a microtask asks for comes after all microtasks, and so after all that the program can do now. */
  readonly #afterMicrotasks = (): void => nextTick(this.#yielded);

  readonly #yielded = (): void => {
    const nowMs = this.#realClock!();
    if (nowMs - this.lastEventMs > START_MS + this.#startingBytes / BYTES_PER_MS)
      this.computedUntilMs = nowMs;
    this.#awaitsYield = false;
    this.#startingBytes = 0;
  };
}
