import type { RollCall } from "../../../proto/generated/rankwire/internal/v1/coordinator";

/** A roll call costs each rank two messages, so it waits for this many decisions. */
export const DECISIONS_PER_ROLL_CALL = 256;

/** Sends a roll call to every rank that has not failed, and gives those ranks. */
type CallRoll = (callFor: (rank: number) => Omit<RollCall, "epoch">) => Iterable<number>;

/** Request IDs, by rank. */
type RequestIdsByRank = Map<number, number[]>;

/**
 * Tells ranks which answers they need no longer keep for a new coordinator. Lines are ordered, so once all have
 * replied to a roll call, all have the answers that were sent before it. The next roll call says so.
 */
export class RollCalls {
  readonly #callRoll: CallRoll;
  #gathered: RequestIdsByRank = new Map();
  #called: RequestIdsByRank = new Map();
  #decisions = 0;
  #number = 0;
  #awaited = new Set<number>();

  constructor(callRoll: CallRoll) {
    this.#callRoll = callRoll;
  }

  onDecided(requestIds: ReadonlyMap<number, number>): void {
    for (const [rank, requestId] of requestIds) {
      if (!this.#gathered.has(rank)) this.#gathered.set(rank, []);
      this.#gathered.get(rank)!.push(requestId);
    }
    if (++this.#decisions < DECISIONS_PER_ROLL_CALL || this.#awaited.size > 0) return;
    const [received, number] = [this.#called, ++this.#number];
    [this.#called, this.#gathered, this.#decisions] = [this.#gathered, new Map<number, number[]>(), 0];
    this.#awaited = new Set(this.#callRoll((rank) => ({ number, forget: received.get(rank) ?? [] })));
  }

  onPresent(rank: number, number: number): void {
    if (number === this.#number) this.#awaited.delete(rank);
  }

  onRankFailed(rank: number): void {
    this.#awaited.delete(rank);
  }
}
