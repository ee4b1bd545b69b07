const LEAST_MS = 10;
/** A job shares out this many places, within the bounds for one rank. */
const PLACES = { job: 2000, fewest: 8, most: 50 };
/** Once the places are full, a call must be this much longer than the one that it replaces. */
const MARGIN = 1.25;

/**
 * Picks the slow calls that a trace keeps beyond its sample. A span that is sent cannot be taken back, so the
 * threshold rises instead. Each place is taken about 60 times at most before its calls last for hours.
 */
export class SlowCalls {
  /** The length of the longest kept calls, shortest first. */
  readonly #longestMs: number[];

  constructor(size: number) {
    const places = Math.max(PLACES.fewest, Math.min(PLACES.most, Math.floor(PLACES.job / size)));
    this.#longestMs = Array<number>(places).fill(LEAST_MS / MARGIN);
  }

  keeps(durationMs: number): boolean {
    if (durationMs < MARGIN * this.#longestMs[0]!) return false;
    this.#longestMs[0] = durationMs;
    this.#longestMs.sort((a, b) => a - b);
    return true;
  }
}
