import { Tag } from "./format";

/** Up to this length, making a string from its codes is faster than a call into Node. */
const SHORT_STRING = 16;
/** Room for the codes of a short string, by its length. */
const CODES = Array.from({ length: SHORT_STRING + 1 }, (_, length) => Array.from({ length }, () => 0));

/** Reads what a Writer wrote, and throws a RangeError at anything else. */
export class Reader {
  readonly #bytes: Uint8Array;
  #buffer: Buffer | undefined;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get offsetBytes(): number {
    return this.#at;
  }

  byte(): number {
    return this.#bytes[this.#take(1)]!;
  }

  count(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.byte();
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
    throw new RangeError("a count is too long");
  }

  int32(): number {
    const bytes = this.#bytes;
    const at = this.#take(4);
    return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
  }

  float64(): number {
    // Buffer's method needs only indexing, so a small message is spared the making of a view.
    return readDoubleLE.call(this.#bytes, this.#take(8));
  }

  string(tag = this.byte()): string {
    if (tag !== Tag.LATIN1 && tag !== Tag.UTF16) throw new RangeError(`tag ${tag} is not a string's`);
    const length = this.count();
    if (tag === Tag.UTF16) return this.#asBuffer().toString("utf16le", this.#take(2 * length), this.#at);
    if (length > SHORT_STRING) return this.#asBuffer().toString("latin1", this.#take(length), this.#at);
    const codes = CODES[length]!;
    const at = this.#take(length);
    for (let i = 0; i < length; i++) codes[i] = this.#bytes[at + i]!;
    return String.fromCharCode.apply(undefined, codes);
  }

  /** The next bytes, not copied. */
  span(lengthBytes: number): Buffer {
    return this.#asBuffer().subarray(this.#take(lengthBytes), this.#at);
  }

  #asBuffer(): Buffer {
    const bytes = this.#bytes;
    return (this.#buffer ??= Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  }

  #take(lengthBytes: number): number {
    const at = this.#at;
    if (at + lengthBytes > this.#bytes.length) throw new RangeError("it ends too soon");
    this.#at = at + lengthBytes;
    return at;
  }
}

const { readDoubleLE } = Buffer.prototype as { readDoubleLE: (this: Uint8Array, offset: number) => number };
