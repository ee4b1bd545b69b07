import type { Clock, Work } from "../../services/rank/ports/clock";
import type { Platform } from "../platform/platform";
import type { Agenda } from "./agenda";

/** Even when it is set to cost nothing, a reading or a miss must move time, or a polling loop would never end. */
const LEAST_STEP_SECONDS = 1e-12;
const LEAST_MISS_SECONDS = 1e-9;

/** One rank's processor. What the rank is charged puts its own time ahead of the agenda's. */
export class VirtualClock implements Clock {
  computeSeconds = 0;
  /** Charged for sending, receiving and reading the clock. */
  overheadSeconds = 0;
  /** A stopped rank's events never happen. */
  stopped = false;
  /** Charges the real time that the rank's code has used, when that is being measured. */
  settleAccount: (() => void) | undefined = undefined;
  readonly #agenda: Agenda;
  readonly #platform: Platform;
  readonly #tie: number;
  #busyUntil = 0;

  constructor(agenda: Agenda, platform: Platform, tie: number) {
    this.#agenda = agenda;
    this.#platform = platform;
    this.#tie = tie;
  }

  /** The earliest time at which the rank can do its next thing. */
  get time(): number {
    return Math.max(this.#agenda.now, this.#busyUntil);
  }

  at(time: number, run: () => void): void {
    this.#agenda.at(time, this.#tie, () => {
      if (!this.stopped) run();
    });
  }

  /** Resolves once the agenda has caught up with the rank, and `seconds` more have passed. */
  sleep(seconds: number): Promise<void> {
    return new Promise((resolve) => this.at(this.time + seconds, resolve));
  }

  chargeOverhead(seconds: number): void {
    this.#busyUntil = this.time + seconds;
    this.overheadSeconds += seconds;
  }

  chargeCompute(seconds: number): void {
    this.#busyUntil = this.time + seconds;
    this.computeSeconds += seconds;
  }

  now(): number {
    this.settleAccount?.();
    const { time } = this;
    this.chargeOverhead(Math.max(this.#platform.wtime, LEAST_STEP_SECONDS, time * Number.EPSILON));
    return time;
  }

  backOff(misses: number, kind: "test" | "iprobe"): Promise<void> {
    return this.sleep(misses * Math.max(this.#platform[kind], LEAST_MISS_SECONDS));
  }

  compute({ flops = 0, seconds = 0 }: Work): Promise<void> {
    this.chargeCompute(seconds + flops / this.#platform.speed);
    return this.sleep(0);
  }

  setWaiting(): void {
    // Waking costs a virtual rank nothing, so it has no reason to poll.
  }
}
