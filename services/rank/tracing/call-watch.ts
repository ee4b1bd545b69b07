import type { ListNode } from "../../../lib/linked-list";
import { newSpanId, type ParentSpan, readStamp, type SpanIds, writeStamp } from "../../../lib/tracing/ids";
import type { CallFacts } from "../ports/observer";
import type { RankObserver } from "./rank-observer";
import { TimedCall } from "./timed-call";

/** An alltoall hears from every rank, and its span need not name them all. */
const MAX_LINKS = 16;

/** One call that may become a span. If the trace keeps it from the start, its messages name that span. */
export class CallWatch extends TimedCall {
  readonly parent: ParentSpan;
  entry: ListNode<CallWatch> | undefined = undefined;
  /** Set if the trace keeps the call. */
  ids: SpanIds | undefined = undefined;
  /** The calls whose messages this one took. */
  senders: SpanIds[] | undefined = undefined;
  /** The world rank of the last message's sender. */
  heardFrom: number | undefined = undefined;

  readonly #owner: RankObserver;

  constructor(owner: RankObserver, call: CallFacts, parent: ParentSpan, startMs: number) {
    super(call, owner.rank, startMs);
    this.#owner = owner;
    this.parent = parent;
  }

  get trace(): Uint8Array | undefined {
    return this.ids && (this.stamp ??= writeStamp(this.ids, this));
  }

  keep(): SpanIds {
    return (this.ids ??= { traceId: this.parent.traceId, spanId: newSpanId() });
  }

  override matched(peer: number, trace: Uint8Array | undefined): void {
    super.matched(peer, trace);
    this.heardFrom = peer;
    const sender = readStamp(trace);
    if (sender === undefined) return;
    // A sendrecv is left out: its stamp would have the next rank's kept, and so on round a ring.
    if (this.call.name === "recv" && this.parent.isSampled) this.keep();
    const senders = (this.senders ??= []);
    if (senders.length < MAX_LINKS && !senders.some(({ spanId }) => spanId === sender.spanId))
      senders.push(sender);
  }

  ended(failed: boolean, reason?: unknown): void {
    this.#owner.ended(this, failed, reason);
  }

  protected nowMs(): number {
    return this.#owner.nowMs();
  }
}
