import type { MpiError } from "../../../lib/errors";
import { ANY, type Frame, FrameKind } from "../ports/frames";
import type { Inbound } from "./inbound";
import { Mailbox } from "./mailbox";

/** What was on its way when a context was freed comes long before this many others are. */
const REMEMBERED_CONTEXTS = 1024;

/** Enough for finalize's warning to name some. */
const REMEMBERED_DROPS = 3;

export interface DroppedMessages {
  count: number;
  readonly first: Pick<Frame, "type" | "source" | "tag">[];
}

/** One rank's mailboxes. A frame may come before its context is opened, or after it is freed. */
export class Mailboxes {
  readonly byContext = new Map<number, Mailbox>();
  /** By freed context, and past so many contexts under ANY. */
  readonly dropped = new Map<number, DroppedMessages>();
  /** The contexts that were freed last, oldest first, each with the cause if it is revoked. */
  readonly #freed = new Map<number, MpiError | undefined>();
  readonly #backlogged: ReadonlyMap<number, Inbound>;

  constructor(backlogged: ReadonlyMap<number, Inbound>) {
    this.#backlogged = backlogged;
  }

  /** For a context that is both freed and revoked, one that drops what it is given and is not kept. */
  of(context: number): Mailbox {
    const known = this.byContext.get(context);
    if (known) return known;
    const mailbox = new Mailbox(context, this.#backlogged);
    const cause = this.#freed.get(context);
    if (cause) mailbox.fail(cause);
    else this.byContext.set(context, mailbox);
    return mailbox;
  }

  onMessage(from: Inbound, envelope: Frame): void {
    const { context, signature, kind } = envelope;
    const known = this.byContext.get(context);
    if (known) return known.onMessage(from, envelope);
    const isFreed = this.#freed.has(context) && this.#freed.get(context) === undefined;
    if (!isFreed || signature || kind === FrameKind.Proposal)
      return this.of(context).onMessage(from, envelope);
    from.arrived(envelope);
    this.#drop(from, envelope);
  }

  /** If that `isFinal`, nothing can receive the context's messages any more, and they must not hold credit. */
  close(context: number, isFinal: boolean): void {
    const { matcher, failure, loss } = this.of(context);
    for (const { from, envelope } of isFinal ? matcher.takeUnreceived() : []) {
      // A death leaves messages behind through no fault of the program's.
      if (loss) from.drop(envelope);
      else this.#drop(from, envelope);
    }
    if (matcher.unreceivedCount === 0) this.byContext.delete(context);
    if (!isFinal) return;
    this.#freed.set(context, failure);
    if (this.#freed.size > REMEMBERED_CONTEXTS) this.#freed.delete(this.#freed.keys().next().value!);
  }

  /** False if the context was revoked already. */
  revoke(context: number, cause: MpiError): boolean {
    const mailbox = this.of(context);
    if (mailbox.failure) return false;
    mailbox.fail(cause);
    if (this.#freed.has(context)) this.close(context, true);
    // A revoke excuses them.
    this.dropped.delete(context);
    return true;
  }

  #drop(from: Inbound, envelope: Frame): void {
    from.drop(envelope);
    const { context, type, source, tag } = envelope;
    const key = this.dropped.has(context) || this.dropped.size < REMEMBERED_CONTEXTS ? context : ANY;
    const dropped = this.dropped.get(key) ?? { count: 0, first: [] };
    this.dropped.set(key, dropped);
    if (dropped.count++ < REMEMBERED_DROPS) dropped.first.push({ type, source, tag });
  }
}
