import { bytesOf, copyElements, type TypedArray } from "../../../lib/element-types";
import type { ListNode } from "../../../lib/linked-list";
import { allocatePayload } from "../../../lib/payload";
import { Frame, FrameKind } from "../ports/frames";
import type { Departure } from "../ports/transport";
import type { Places } from "./pattern-queues";
import { MESSAGE_OVERHEAD_BYTES, type Wire } from "./wire";

/**
 * When a send is done. "standard": once its data has left or is copied. "synchronous": not before it is
 * matched. "buffered": without waiting for the receiver, or it fails.
 */
export type SendMode = "standard" | "synchronous" | "buffered";

export interface SendOutcome {
  resolve(value: undefined): void;
  reject(reason: unknown): void;
}

/** Enough to keep the link busy, and few enough that a small message does not wait long behind them. */
const CHUNKS_IN_FLIGHT = 4;

/** One message on its way out. */
export class Send implements Departure {
  /** The envelope, whose kind is settled when it is announced. */
  readonly frame: Frame;
  readonly mode: SendMode;
  /** Set while the message waits in the backlog. */
  places: Places<Send> | undefined = undefined;
  /** Its place among the link's unfinished messages. */
  entry: ListNode<Send> | undefined = undefined;
  readonly #wire: Wire;
  readonly #peer: number;
  readonly #onEnd: (message: Send) => void;
  #outcome: SendOutcome | undefined;
  #data: TypedArray;
  #copied = false;
  #accepted = false;
  #ended = false;
  #nextOffsetBytes = 0;
  /** The frames that the transport holds, oldest first. */
  readonly #inFlight: Frame[] = [];

  constructor(
    wire: Wire,
    peer: number,
    frame: Frame,
    data: TypedArray,
    mode: SendMode,
    outcome: SendOutcome,
    onEnd: (message: Send) => void,
  ) {
    this.#wire = wire;
    this.#peer = peer;
    this.frame = frame;
    this.#data = data;
    this.mode = mode;
    this.#outcome = outcome;
    this.#onEnd = onEnd;
  }

  /** Copies the data, if the send buffer has room, so that the sender need not wait for the receiver. */
  tryToBuffer(): boolean {
    const { frame } = this;
    if (this.#wire.bufferedBytes + this.#bufferCost > this.#wire.settings.sendBufferBytes) return false;
    const copy = allocatePayload(frame.type, frame.byteLength);
    copyElements(this.#data, copy);
    this.#data = copy;
    this.#copied = true;
    this.#wire.bufferedBytes += this.#bufferCost;
    return true;
  }

  /** Lets the sender go on, if the data is ours. */
  releaseIfBuffered(): void {
    if (this.#copied) this.#release();
  }

  announce(kind: FrameKind.Eager | FrameKind.Rts): void {
    this.frame.kind = kind;
    if (kind === FrameKind.Eager) {
      this.frame.bytes = bytesOf(this.#data);
      this.#nextOffsetBytes = this.frame.byteLength;
      this.#accepted = true;
    }
    this.#transmit(this.frame);
  }

  accept(): void {
    this.#accepted = true;
    this.#advance();
  }

  departed(): void {
    this.#inFlight.shift();
    if (this.#accepted) this.#advance();
    else this.releaseIfBuffered();
  }

  /** Lets the sender go on, if the message needs nothing more of its array. False if it does. */
  detach(): boolean {
    if (this.frame.kind === FrameKind.Eager) this.finish();
    else this.releaseIfBuffered();
    return this.#outcome === undefined;
  }

  finish(): void {
    this.#end();
    this.#release();
  }

  fail(reason: unknown): void {
    this.#end();
    this.#outcome?.reject(reason);
    this.#outcome = undefined;
  }

  get #bufferCost(): number {
    return this.frame.byteLength + MESSAGE_OVERHEAD_BYTES;
  }

  #advance(): void {
    const { byteLength, id } = this.frame;
    // Chunks hold whole elements of every type.
    const chunkBytes = this.#wire.settings.chunkBytes - (this.#wire.settings.chunkBytes % 8);
    while (!this.#ended && this.#nextOffsetBytes < byteLength && this.#inFlight.length < CHUNKS_IN_FLIGHT) {
      const chunk = new Frame(FrameKind.Data);
      chunk.id = id;
      chunk.bytes = bytesOf(
        this.#data,
        this.#nextOffsetBytes,
        Math.min(chunkBytes, byteLength - this.#nextOffsetBytes),
      );
      this.#nextOffsetBytes += chunk.bytes.length;
      this.#transmit(chunk);
    }
    if (this.#inFlight.length === 0) this.finish();
  }

  #transmit(frame: Frame): void {
    this.#inFlight.push(frame);
    this.#wire.transmit(this.#peer, frame, this);
  }

  #release(): void {
    this.#outcome?.resolve(undefined);
    this.#outcome = undefined;
  }

  #end(): void {
    if (this.#ended) return;
    this.#ended = true;
    if (this.#copied) this.#wire.bufferedBytes -= this.#bufferCost;
    // The array is about to be the caller's again, so the transport must not go on reading it.
    for (const frame of this.#inFlight) {
      this.#wire.recall(this.#peer, frame);
      frame.bytes &&= frame.bytes.slice();
    }
    this.#onEnd(this);
  }
}
