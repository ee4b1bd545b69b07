import type { MpiError } from "../../../lib/errors";
import type { Inbound } from "./inbound";
import { Mailbox } from "./mailbox";

/** What was on its way when a context was freed comes long before this many others are. */
const REMEMBERED_CONTEXTS = 1024;

/** One rank's mailboxes. A frame may come before its context is opened, or after it is freed. */
export class Mailboxes {
  readonly byContext = new Map<number, Mailbox>();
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

  /** Messages that were never received stay, for finalize to report. */
  close(context: number, isFinal: boolean): void {
    const { matcher, failure } = this.of(context);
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
    return true;
  }
}
