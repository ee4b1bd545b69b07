import { copyBytes } from "./copy-bytes";

/** Where the rest of a message goes, once its header is read. The bytes come in order, in pieces of any size. */
export interface Landing {
  /** Memory for 1 to `mostBytes` of the next bytes, if they can be read straight into it. */
  room(mostBytes: number): Uint8Array | undefined;
  /** So many bytes were read to the start of the latest `room`. */
  filled(byteLength: number): void;
  /** The next bytes, valid only during the call. */
  write(bytes: Uint8Array): void;
}

/** Fills one array from `offset` on. */
export class ArrayLanding implements Landing {
  readonly #array: Uint8Array;
  readonly #onFull: () => void;
  #offset: number;

  constructor(array: Uint8Array, offset: number, onFull: () => void) {
    this.#array = array;
    this.#offset = offset;
    this.#onFull = onFull;
  }

  room(mostBytes: number): Uint8Array {
    return this.#array.subarray(this.#offset, this.#offset + mostBytes);
  }

  filled(byteLength: number): void {
    if ((this.#offset += byteLength) === this.#array.length) this.#onFull();
  }

  write(bytes: Uint8Array): void {
    copyBytes(bytes, this.room(bytes.length));
    this.filled(bytes.length);
  }
}
