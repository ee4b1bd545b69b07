import { performance } from "node:perf_hooks";
import { clearTimeout, nextTurn, setTimeout, sleep, timerMs } from "../../../lib/timer";
import type { Clock } from "../ports/clock";

/** Up to this many misses in a row cost only a turn of the event loop. */
const QUICK_MISSES = 256;
const MAX_BACK_OFF_MS = 8;

/** Real time. How a rank polls while it waits depends on its transports, and is left to a subclass. */
export abstract class WallClock implements Clock {
  now(): number {
    return performance.now() / 1000;
  }

  backOff(misses: number): Promise<void> {
    return misses <= QUICK_MISSES
      ? nextTurn()
      : sleep(Math.min(Math.floor(misses / QUICK_MISSES), MAX_BACK_OFF_MS));
  }

  after(seconds: number, expire: () => void): () => void {
    const timer = setTimeout(expire, timerMs(seconds));
    return () => clearTimeout(timer);
  }

  abstract setWaiting(waiting: boolean): void;

  /** Renews the polling time, if the rank waits: more traffic is likely to follow. */
  abstract keepPolling(): void;

  /** Sleeps from now on, until the next call or traffic: whoever must answer needs this core. */
  abstract stopPolling(): void;
}
