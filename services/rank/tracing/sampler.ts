import type { CallFacts } from "../ports/observer";

/** After the first calls, all ranks together keep about this many for each factor of e in the count of calls. */
const CALLS_PER_E_FOLD = 100;
/** The window service adds spans under these, so fewer of them are kept. */
const COSTLY_CALLS: ReadonlySet<string> = new Set(["fence", "lock", "lockAll", "unlock", "unlockAll"]);
const COSTLY_WEIGHT = 4;

const { floor, imul, max } = Math;

export interface SamplerParts {
  readonly traceId: string;
  readonly rank: number;
  readonly size: number;
  readonly firstCalls: number;
  readonly keptShare: number | undefined;
}

/** MurmurHash3's finalizer. */
function mix(value: number): number {
  value = imul(value ^ (value >>> 16), 0x85ebca6b);
  value = imul(value ^ (value >>> 13), 0xc2b2ae35);
  return value ^ (value >>> 16);
}

/** Keeps the first calls, and then call n with a chance of about 1/n, so that a trace grows as a logarithm. */
export class Sampler {
  readonly #parts: SamplerParts;
  readonly #seed: number;
  /** Calls that have no place in an order of collectives. */
  #loneCalls = 0;

  constructor(parts: SamplerParts) {
    this.#parts = parts;
    this.#seed = parseInt(parts.traceId.slice(0, 8), 16);
  }

  /** Ask once for each call. For a collective the answer rests only on facts that all ranks share. */
  keeps({ name, scope, sequence }: CallFacts): boolean {
    const { rank, size, firstCalls } = this.#parts;
    if (sequence === undefined) {
      const count = this.#loneCalls++;
      // A later receive is kept if its send was, which shows once they match.
      return count < firstCalls || (name !== "recv" && this.#draw(name, count, ~rank, count));
    }
    // A call makes at most `size` contexts, so the job has made at least this many calls before.
    const position = sequence + floor(max(0, scope.id - 1) / size);
    return position < firstCalls || this.#draw(name, position, scope.id, sequence);
  }

  #draw(name: string, position: number, stream: number, index: number): boolean {
    const { size, keptShare } = this.#parts;
    const chance = (mix(mix(this.#seed ^ stream) + index) >>> 0) / 2 ** 32;
    if (keptShare !== undefined) return chance < keptShare;
    const allowance = max(1, CALLS_PER_E_FOLD / size) / (position + 1);
    return chance < allowance && (!COSTLY_CALLS.has(name) || chance * COSTLY_WEIGHT < allowance);
  }
}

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
