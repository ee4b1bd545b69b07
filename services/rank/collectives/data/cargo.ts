import { copyBytes } from "../../../../lib/copy-bytes";
import { bytesOf, type TypedArray } from "../../../../lib/element-types";
import { MpiError } from "../../../../lib/errors";
import type { Payload, Sink } from "../../../../lib/payload";

/** Data that a rank can send, and can replace by what it receives. */
export interface Cargo {
  readonly payload: Payload;
  /** `whileSending`: the present payload is still on its way out, and must stay as it is. */
  replacing(whileSending?: boolean): Sink<void>;
}

/** An array that can be worked on in parts. */
export interface Divisible<Part> {
  readonly payload: Payload;
  /** The elements from `start` up to but not including `end`. */
  part(start: number, end: number): Part;
}

/** Where piece `index` starts, when `length` elements are cut into `pieces` that differ by at most one. */
export function boundary(length: number, pieces: number, index: number): number {
  return Math.floor(length / pieces) * index + Math.min(index, length % pieces);
}

/** The signature has settled the total, so pieces differ only when ranks cut it differently. */
export function checkPiece(byteLength: number, expected: TypedArray): void {
  if (byteLength === expected.byteLength) return;
  throw new MpiError(
    "MPI_ERR_NOT_SAME",
    `a piece of ${byteLength / expected.BYTES_PER_ELEMENT} elements came where ${expected.length} were due: ` +
      "all ranks must pass the same counts, and run with the same settings",
  );
}

/** An array whose length all ranks know, received in place. */
export class Span implements Cargo, Divisible<Span>, Sink<void> {
  readonly payload: Payload;

  constructor(payload: Payload) {
    this.payload = payload;
  }

  part(start: number, end: number): Span {
    return new Span({ type: this.payload.type, data: this.payload.data.subarray(start, end) });
  }

  replacing(): this {
    return this;
  }

  open(_type: number, byteLength: number): void {
    checkPiece(byteLength, this.payload.data);
  }

  write(offsetBytes: number, bytes: Uint8Array): void {
    if (bytes.length > 0) copyBytes(bytes, this.placeOf(offsetBytes, bytes.length));
  }

  placeOf(offsetBytes: number, byteLength: number): Uint8Array {
    return bytesOf(this.payload.data, offsetBytes, byteLength);
  }

  close(): void {
    // The data is where it belongs.
  }
}

/** A message that only says "I am here". */
export const NOTHING = new Span({ type: 0, data: new Uint8Array(0) });
