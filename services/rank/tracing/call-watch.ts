import type { ListNode } from "../../../lib/linked-list";
import { newSpanId, type ParentSpan, readStamp, type SpanIds, writeStamp } from "../../../lib/tracing/ids";
import type { CallFacts, CallObservation } from "../ports/observer";

/** An alltoall hears from every rank, and its span need not name them all. */
const MAX_LINKS = 16;

export interface CallOwner {
  readonly rank: number;
  ended(watch: CallWatch, failed: boolean, reason: unknown): void;
}

/**
 * One call. Each message of a kept call says which rank was the last to enter it, as far as the sender knows.
 * So the news spreads with the data, and a rank blames the one that was late, not the neighbour that passed it on.
 */
export class CallWatch implements CallObservation {
  readonly call: CallFacts;
  readonly startMs: number;
  readonly parent: ParentSpan;
  entry: ListNode<CallWatch> | undefined = undefined;
  /** Set if the trace keeps the call. */
  ids: SpanIds | undefined = undefined;
  /** The calls whose messages this one took. */
  senders: SpanIds[] | undefined = undefined;
  /** The world rank of the last message's sender. */
  heardFrom: number | undefined = undefined;
  latestRank: number;
  latestMs: number;
  /** Whether another party has told of its time, so that `latestMs` is where the wait ended. */
  knowsLatest = false;

  readonly #owner: CallOwner;
  #stamp: Uint8Array | undefined = undefined;

  constructor(owner: CallOwner, call: CallFacts, parent: ParentSpan, startMs: number) {
    this.#owner = owner;
    this.call = call;
    this.parent = parent;
    this.latestMs = this.startMs = startMs;
    this.latestRank = owner.rank;
  }

  get trace(): Uint8Array | undefined {
    return this.ids && (this.#stamp ??= writeStamp(this.ids, this.latestRank, this.latestMs));
  }

  keep(): SpanIds {
    return (this.ids ??= { traceId: this.parent.traceId, spanId: newSpanId() });
  }

  matched(peer: number, trace: Uint8Array | undefined): void {
    this.heardFrom = peer;
    if (trace === undefined) return;
    // A sendrecv is left out: its stamp would have the next rank's kept, and so on round a ring.
    if (this.call.name === "recv" && this.parent.isSampled) this.keep();
    const stamp = this.ids && readStamp(trace);
    if (stamp === undefined) return;
    const { traceId, spanId, latestRank, latestMs } = stamp;
    const senders = (this.senders ??= []);
    if (senders.length < MAX_LINKS && !senders.some((sender) => sender.spanId === spanId))
      senders.push({ traceId, spanId });
    this.#heardOf(latestRank, latestMs);
  }

  delayed(peer: number, waitMs: number): void {
    this.#heardOf(peer, this.startMs + waitMs);
  }

  ended(failed: boolean, reason?: unknown): void {
    this.#owner.ended(this, failed, reason);
  }

  #heardOf(rank: number, atMs: number): void {
    this.knowsLatest = true;
    if (atMs <= this.latestMs) return;
    this.latestMs = atMs;
    this.latestRank = rank;
    this.#stamp = undefined;
  }
}
