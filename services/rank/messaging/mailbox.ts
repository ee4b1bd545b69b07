import type { MpiError } from "../../../lib/errors";
import { type Frame, FrameKind } from "../ports/frames";
import { CollectiveOrder } from "./collective-order";
import type { Inbound } from "./inbound";
import { Matcher } from "./matcher";

/** All that has come for one context. A peer may learn the context's ID first, so it can precede the channel. */
export class Mailbox {
  readonly matcher: Matcher;
  readonly collectives = new CollectiveOrder();
  /** Why the context was revoked. */
  failure: MpiError | undefined = undefined;
  /** The first death among its members, in a fault-tolerant job. No collective can end after it. */
  loss: MpiError | undefined = undefined;

  constructor(context: number, backlogged: ReadonlyMap<number, Inbound>) {
    this.matcher = new Matcher(context, backlogged);
  }

  onMessage(from: Inbound, envelope: Frame): void {
    if (envelope.kind === FrameKind.Proposal) return this.matcher.onProposal(from, envelope);
    from.arrived(envelope);
    if (this.failure || (this.loss && envelope.signature)) from.abandon(envelope);
    else if (envelope.signature) this.collectives.onMessage(from, envelope);
    else this.matcher.onMessage(from, envelope);
  }

  /** Fails the collectives for good, and the receives from that member or from any. Other messages go on. */
  failMember(peer: number, error: MpiError): void {
    this.loss ??= error;
    this.matcher.failPeer(peer, error);
    this.collectives.fail(error);
  }

  fail(error: MpiError): void {
    this.failure ??= error;
    this.matcher.fail(error);
    this.collectives.fail(error);
  }
}
