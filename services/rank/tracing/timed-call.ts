import { type Latecomer, readLatecomer, writeShortStamp } from "../../../lib/tracing/ids";
import type { Frame } from "../ports/frames";
import type { CallFacts, CallObservation } from "../ports/observer";

/** An eager send gets no answer. If it takes this long, its receiver has not been reading. */
const HELD_SEND_MS = 100;

/**
 * One call, and the rank that it waited for. Each message says which rank was the last to enter its call, as far as
 * the sender knows. So the news spreads with the data, and a rank blames the one that was late, not the neighbour
 * that passed it on.
 */
export abstract class TimedCall implements CallObservation, Latecomer {
  readonly call: CallFacts;
  readonly startMs: number;
  latestRank: number;
  latestMs: number;
  /** Whether another party has told of its time, so that `latestMs` is where the wait ended. */
  knowsLatest = false;
  protected stamp: Uint8Array | undefined = undefined;
  /** The world rank that its last message went to. */
  #receiver: number | undefined = undefined;

  constructor(call: CallFacts, rank: number, startMs: number) {
    this.call = call;
    this.latestRank = rank;
    this.latestMs = this.startMs = startMs;
  }

  abstract readonly trace: Uint8Array | undefined;
  abstract ended(failed: boolean, reason?: unknown): void;
  protected abstract nowMs(): number;

  sent(peer: number, envelope: Frame): void {
    this.#receiver = peer;
    envelope.trace ??= this.stamp ??= writeShortStamp(this);
  }

  matched(_peer: number, trace: Uint8Array | undefined): void {
    const latecomer = readLatecomer(trace);
    if (latecomer) this.#heardOf(latecomer.latestRank, latecomer.latestMs);
  }

  cleared(peer: number): void {
    this.#heardOf(peer, this.nowMs());
  }

  delayed(peer: number, waitMs: number): void {
    this.#heardOf(peer, this.startMs + waitMs);
  }

  /** Draws the last conclusions, for a call that has succeeded. */
  conclude(endMs: number): void {
    if (this.knowsLatest || this.#receiver === undefined || this.call.sequence !== undefined) return;
    if (endMs - this.startMs >= HELD_SEND_MS) this.#heardOf(this.#receiver, endMs);
  }

  #heardOf(rank: number, atMs: number): void {
    this.knowsLatest = true;
    if (atMs <= this.latestMs) return;
    this.latestMs = atMs;
    this.latestRank = rank;
    this.stamp = undefined;
  }
}
