import { NO_BYTES } from "../../../lib/rma/messages";
import type { FenceArrival, FenceOutcome } from "../core/store";

/** The sum of some ranks' arrivals at one fence. It is plain data, so that it can travel as JSON. */
export interface FenceTally {
  readonly epoch: number;
  ranks: number;
  /** By target. */
  readonly counts: number[];
  /** Only those that are not 0. */
  readonly flags: [rank: number, flags: number][];
  lastRank: number;
}

/** `later` counts other ranks than `earlier` does. */
export function sumOfTallies(earlier: FenceTally, later: FenceTally): FenceTally {
  return {
    ...later,
    ranks: earlier.ranks + later.ranks,
    counts: earlier.counts.map((count, target) => count + later.counts[target]!),
    flags: earlier.flags.concat(later.flags),
  };
}

/** A fence that ranks arrive at. They all wait on one promise. */
export class PendingFence {
  readonly tally: FenceTally;
  readonly outcome: Promise<FenceOutcome>;
  #resolve!: (outcome: FenceOutcome) => void;

  constructor(epoch: number, size: number) {
    this.tally = { epoch, ranks: 0, counts: new Array<number>(size).fill(0), flags: [], lastRank: 0 };
    this.outcome = new Promise((resolve) => (this.#resolve = resolve));
  }

  /** Gives the number of ranks that have arrived. */
  add({ rank, flags, targets, counts }: FenceArrival): number {
    const { tally } = this;
    for (let i = 0; i < targets.length; i++) tally.counts[targets[i]!]! += counts[i]!;
    if (flags !== 0) tally.flags.push([rank, flags]);
    tally.lastRank = rank;
    return ++tally.ranks;
  }

  /** Takes the tally of all the window's ranks. */
  end({ counts, flags, lastRank }: FenceTally): void {
    const bytes = flags.length > 0 ? new Uint8Array(counts.length) : NO_BYTES;
    for (const [rank, byte] of flags) bytes[rank] = byte;
    this.#resolve({ counts, flags: bytes, lastRank });
  }
}
