import type { TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { LinkedList } from "../../../lib/linked-list";
import { formatBytes } from "../../../lib/quantities";
import { Frame, FrameKind } from "../ports/frames";
import { Backlog } from "./backlog";
import { Send, type SendMode, type SendOutcome } from "./send";
import { creditCost, MESSAGE_OVERHEAD_BYTES, type Wire } from "./wire";

/**
 * The sending half of the link to one peer. It announces messages in order, each in the cheapest way that
 * credit allows: whole (eager), as an offer, or not yet (the backlog).
 */
export class SendQueue {
  /** Why the peer is gone. */
  loss: MpiError | undefined = undefined;
  readonly #wire: Wire;
  readonly #peer: number;
  readonly #eagerBytes: number;
  readonly #bufferedBytes: number;
  readonly #unfinished = new LinkedList<Send>();
  /** Those that the peer may answer, by id. An eager message is spared the map, which costs a tenth of its time. */
  readonly #answerable = new Map<number, Send>();
  #creditBytes: number;
  #lastId = 0;
  #backlog: Backlog | undefined;
  /** The id of the proposal that awaits the peer's answer. */
  #proposed: number | undefined;

  constructor(wire: Wire, peer: number, isInProcess: boolean) {
    // A ring holds only a few chunks, and a longer frame would have to be put together again.
    const { eagerBytes, bufferedBytes, chunkBytes } = wire.settings;
    this.#eagerBytes = isInProcess ? Math.min(eagerBytes, chunkBytes) : eagerBytes;
    this.#bufferedBytes = isInProcess ? Math.min(bufferedBytes, chunkBytes) : bufferedBytes;
    this.#wire = wire;
    this.#peer = peer;
    this.#creditBytes = wire.creditBytes;
  }

  send(frame: Frame, data: TypedArray, mode: SendMode, outcome: SendOutcome): Send {
    if (this.loss) throw this.loss;
    frame.id = ++this.#lastId;
    const message = new Send(this.#wire, this.#peer, frame, data, mode, outcome, this.#forget);
    // A collective's frames match apart from the user's, so they may pass the backlog.
    const inTurn = this.#backlog === undefined || frame.signature !== undefined;
    const kind = inTurn ? this.#affordableKind(message) : undefined;
    if (kind !== FrameKind.Eager || mode === "buffered") this.#bufferIfAllowed(message);
    message.entry = this.#unfinished.push(message);
    if (kind !== FrameKind.Eager) this.#answerable.set(frame.id, message);
    if (kind === undefined) this.#holdBack(message);
    else this.#announce(message, kind);
    // Even the first connection needs the peer's event loop, and a buffered send must not wait for that.
    if (kind === undefined || mode === "buffered") message.releaseIfBuffered();
    return message;
  }

  /** Takes back a message that the peer has not heard of. False for any other. */
  withdraw(message: Send, reason: unknown): boolean {
    if (message.places === undefined || message.frame.id === this.#proposed) return false;
    message.fail(reason);
    this.#drain();
    return true;
  }

  unfinished(): Send[] {
    return this.#unfinished.toArray();
  }

  /** Fails the unfinished messages whose envelopes are `concerned`, or all. */
  fail(error: MpiError, concerned?: (envelope: Frame) => boolean): void {
    for (const message of this.unfinished()) if (concerned?.(message.frame) ?? true) message.fail(error);
    if (concerned) this.#drain();
  }

  onFrame(frame: Frame): void {
    const message = this.#answerable.get(frame.id);
    switch (frame.kind) {
      case FrameKind.Cts:
        return message?.accept();
      case FrameKind.Discard:
        return message?.finish();
      case FrameKind.Credit:
        this.#creditBytes += frame.byteLength;
        break;
      case FrameKind.Want:
        this.#noteWant(frame);
        break;
      default:
        if (message && frame.kind === FrameKind.Keep) this.#backlog?.remove(message);
        this.#proposed = undefined;
    }
    this.#drain();
  }

  readonly #forget = (message: Send): void => {
    message.entry?.remove();
    if (this.#answerable.size > 0) this.#answerable.delete(message.frame.id);
    this.#backlog?.remove(message);
  };

  #affordableKind({ frame, mode }: Send): FrameKind.Eager | FrameKind.Rts | undefined {
    const small = mode !== "synchronous" && frame.byteLength <= this.#eagerBytes;
    if (small && frame.byteLength + MESSAGE_OVERHEAD_BYTES <= this.#creditBytes) return FrameKind.Eager;
    return frame.signature !== undefined || MESSAGE_OVERHEAD_BYTES <= this.#creditBytes
      ? FrameKind.Rts
      : undefined;
  }

  #bufferIfAllowed(message: Send): void {
    const { frame, mode } = message;
    const { sendBufferBytes } = this.#wire.settings;
    // A rank that left a collective early could compute while its peers wait for the buffered data.
    const allowed = frame.signature === undefined || this.#wire.buffersCollectives;
    if (mode === "standard" && allowed && frame.byteLength <= this.#bufferedBytes) {
      message.tryToBuffer();
    } else if (mode === "buffered" && !message.tryToBuffer()) {
      throw new MpiError(
        "MPI_ERR_BUFFER",
        `the send buffer of ${formatBytes(sendBufferBytes)} has no room for ${formatBytes(frame.byteLength)}: ` +
          "use send, or raise RANKWIRE_SEND_BUFFER_BYTES",
      );
    }
  }

  #announce(message: Send, kind: FrameKind.Eager | FrameKind.Rts): void {
    message.announce(kind);
    this.#creditBytes -= creditCost(message.frame);
  }

  #holdBack(message: Send): void {
    if (this.#backlog === undefined) {
      this.#backlog = new Backlog();
      this.#wire.transmit(this.#peer, new Frame(FrameKind.BacklogBegan));
    }
    this.#backlog.add(message);
    this.#drain();
  }

  #noteWant({ context, tag }: Frame): void {
    if (this.#backlog === undefined) return;
    this.#backlog.want(context, tag);
    // Wants that credit overtook are never met. Starting afresh makes the peer repeat only the live ones.
    if (this.#backlog.wantCount > 2 * this.#wire.settings.maxPendingCalls + 1024) {
      this.#backlog.forgetWants();
      this.#wire.transmit(this.#peer, new Frame(FrameKind.BacklogBegan));
    }
  }

  #drain(): void {
    const backlog = this.#backlog;
    if (backlog === undefined || this.#proposed !== undefined) return;
    for (let message = backlog.oldest; message; message = backlog.oldest) {
      const kind = this.#affordableKind(message);
      if (kind === undefined) return this.#propose(backlog);
      backlog.remove(message);
      this.#announce(message, kind);
    }
    this.#backlog = undefined;
    this.#wire.transmit(this.#peer, new Frame(FrameKind.BacklogEnded));
  }

  #propose(backlog: Backlog): void {
    const message = backlog.nextWanted();
    if (message === undefined) return;
    const proposal = message.frame.clone();
    proposal.kind = FrameKind.Proposal;
    proposal.oldest = backlog.isOldestOfContext(message);
    this.#proposed = proposal.id;
    this.#wire.transmit(this.#peer, proposal);
  }
}
