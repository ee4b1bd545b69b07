import { MpiError } from "../../../lib/errors";
import type { Sink } from "../../../lib/payload";
import { Frame, FrameKind } from "../ports/frames";
import { answer, creditCost, type Wire } from "./wire";

/** A receive that has its message. */
export interface Receipt {
  readonly sink: Sink<unknown>;
  /** The sink has all of the data. */
  complete(envelope: Frame): void;
  fail(reason: unknown): void;
}

interface Transfer {
  readonly envelope: Frame;
  readonly receipt: Receipt;
  receivedBytes: number;
}

/** The receiving half of the link to one peer: it moves matched messages into their sinks, and returns credit. */
export class Inbound {
  readonly peer: number;
  /** Why the peer is gone. */
  loss: MpiError | undefined = undefined;
  readonly #wire: Wire;
  readonly #transfers = new Map<number, Transfer>();
  /** Credit in use by messages that are not matched yet. */
  #heldBytes = 0;
  /** Credit that is free again, and that the peer has not been told of. */
  #owedBytes = 0;

  constructor(wire: Wire, peer: number) {
    this.#wire = wire;
    this.peer = peer;
  }

  arrived(envelope: Frame): void {
    this.#heldBytes += creditCost(envelope);
  }

  deliver(envelope: Frame, receipt: Receipt): void {
    const eager = envelope.kind === FrameKind.Eager;
    try {
      if (this.loss && !eager) throw this.loss;
      this.#checkSize(envelope);
      receipt.sink.open(envelope.type, envelope.byteLength);
      if (envelope.bytes) receipt.sink.write(0, envelope.bytes);
    } catch (error) {
      this.drop(envelope);
      return receipt.fail(error);
    }
    this.#returnCredit(envelope);
    if (eager) return receipt.complete(envelope);
    this.#transfers.set(envelope.id, { envelope, receipt, receivedBytes: 0 });
    const finished = envelope.byteLength === 0;
    // No chunk follows an empty message, so the receiver must not go on before the sender can hear of the match.
    const departure = finished ? { departed: (): void => this.#complete(envelope.id) } : undefined;
    this.#wire.transmit(this.peer, answer(FrameKind.Cts, envelope.id), departure);
  }

  /** Ends a message that nobody will read. */
  drop(envelope: Frame): void {
    this.#returnCredit(envelope);
    if (envelope.kind !== FrameKind.Eager)
      this.#wire.transmit(this.peer, answer(FrameKind.Discard, envelope.id));
  }

  /** Forgets a message of a revoked context. An offer is left open, to fail at its sender with the cause. */
  abandon(envelope: Frame): void {
    this.#returnCredit(envelope);
  }

  onChunk({ id, bytes }: Frame): void {
    const transfer = this.#transfers.get(id);
    if (transfer === undefined || bytes === undefined) return;
    try {
      if (transfer.receivedBytes + bytes.length > transfer.envelope.byteLength) {
        throw new MpiError("MPI_ERR_INTERN", `rank ${this.peer} sent more data than it offered`);
      }
      transfer.receipt.sink.write(transfer.receivedBytes, bytes);
    } catch (error) {
      this.#transfers.delete(id);
      return transfer.receipt.fail(error);
    }
    transfer.receivedBytes += bytes.length;
    if (transfer.receivedBytes === transfer.envelope.byteLength) this.#complete(id);
  }

  /** Fails the transfers whose envelopes are `concerned`, or all. */
  fail(error: MpiError, concerned?: (envelope: Frame) => boolean): void {
    for (const [id, { envelope, receipt }] of this.#transfers) {
      if (concerned && !concerned(envelope)) continue;
      this.#transfers.delete(id);
      receipt.fail(error);
    }
  }

  want(context: number, tag: number): void {
    const frame = new Frame(FrameKind.Want);
    frame.context = context;
    frame.tag = tag;
    this.#wire.transmit(this.peer, frame);
  }

  judge(proposal: Frame, verdict: FrameKind.Keep | FrameKind.Decline): void {
    this.#wire.transmit(this.peer, answer(verdict, proposal.id));
  }

  #complete(id: number): void {
    const transfer = this.#transfers.get(id);
    this.#transfers.delete(id);
    transfer?.receipt.complete(transfer.envelope);
  }

  #checkSize({ byteLength }: Frame): void {
    if (byteLength > this.#wire.settings.maxMessageBytes) {
      throw new MpiError(
        "MPI_ERR_COUNT",
        `a message of ${byteLength} bytes is above RANKWIRE_MAX_MESSAGE_BYTES`,
      );
    }
  }

  #returnCredit(envelope: Frame): void {
    const cost = creditCost(envelope);
    this.#heldBytes -= cost;
    this.#owedBytes += cost;
    // In quarters of what is not held: rare while there is plenty, prompt when there is little.
    if (this.#owedBytes === 0 || 4 * this.#owedBytes < this.#wire.creditBytes - this.#heldBytes) return;
    const frame = new Frame(FrameKind.Credit);
    frame.byteLength = this.#owedBytes;
    this.#owedBytes = 0;
    this.#wire.transmit(this.peer, frame);
  }
}

/** A message that has come, and is not delivered yet. */
export interface Arrival {
  readonly from: Inbound;
  readonly envelope: Frame;
}

/** Makes an envelope's data outlive the transport's call. */
export function retain(envelope: Frame): void {
  envelope.bytes &&= new Uint8Array(envelope.bytes);
}
