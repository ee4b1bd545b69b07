import { copyBytes } from "../../../lib/copy-bytes";
import { type Sink, storageOf } from "../../../lib/payload";
import type { Frame } from "../ports/frames";

/** A receive that has its message. */
export interface Receipt {
  readonly sink: Sink<unknown>;
  /** The sink has all of the data. */
  complete(envelope: Frame): void;
  fail(reason: unknown): void;
}

/** Stays in the processor's cache between the read and the sink's loop over it. */
const PIECE_BYTES = 256 * 1024;
const WIDEST_ELEMENT_BYTES = 8;
/** For sinks that do not store their bytes as they come. Each piece is used up at once, so all inflows share it. */
let piece: Uint8Array | undefined;

/** One message's data on its way into a sink. It may come cut at any byte, and the sink takes whole elements. */
export class Inflow {
  readonly envelope: Frame;
  readonly receipt: Receipt;
  receivedBytes = 0;
  readonly #elementBytes: number;
  /** The start of an element that was cut in two. */
  #element: Uint8Array | undefined = undefined;
  /** The latest `room` is the sink's own memory, which the transport must forget before the sink is given up. */
  isRoomInSink = false;
  readonly #isHeld: boolean;

  /** A held message offers no room in its sink: a receive may take it over, and each room forgotten leaks in Node. */
  constructor(envelope: Frame, receipt: Receipt, isHeld = false) {
    this.#isHeld = isHeld;
    this.envelope = envelope;
    this.receipt = receipt;
    this.#elementBytes = storageOf(envelope.type).bytes;
  }

  get missingBytes(): number {
    return this.envelope.byteLength - this.receivedBytes;
  }

  room(mostBytes: number): Uint8Array | undefined {
    const length = Math.min(mostBytes, this.missingBytes);
    if (length === 0) return undefined;
    const place = this.#isHeld ? undefined : this.receipt.sink.placeOf?.(this.receivedBytes, length);
    this.isRoomInSink = place !== undefined;
    return place ?? this.#piece(Math.min(length, PIECE_BYTES));
  }

  filled(byteLength: number): void {
    if (this.isRoomInSink) this.receivedBytes += byteLength;
    else this.write(this.#piece(byteLength));
  }

  write(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    const place = this.receipt.sink.placeOf?.(this.receivedBytes, bytes.length);
    if (place === undefined) return this.#passElements(bytes);
    copyBytes(bytes, place);
    this.receivedBytes += bytes.length;
  }

  /** It starts so that whole elements are aligned. */
  #piece(length: number): Uint8Array {
    const start = this.receivedBytes % this.#elementBytes;
    return (piece ??= new Uint8Array(PIECE_BYTES + WIDEST_ELEMENT_BYTES)).subarray(start, start + length);
  }

  #passElements(bytes: Uint8Array): void {
    const { sink } = this.receipt;
    const width = this.#elementBytes;
    const offset = this.receivedBytes;
    this.receivedBytes += bytes.length;
    const begun = offset % width;
    if (begun === 0 && bytes.length % width === 0) return sink.write(offset, bytes);
    const element = (this.#element ??= new Uint8Array(width));
    const start = Math.min((width - begun) % width, bytes.length);
    const end = bytes.length - ((bytes.length - start) % width);
    element.set(bytes.subarray(0, start), begun);
    if (begun + start === width) sink.write(offset - begun, element);
    if (end > start) sink.write(offset + start, bytes.subarray(start, end));
    element.set(bytes.subarray(end));
  }
}
