import { Tag } from "./format";

/** Up to this length, joining characters is faster than a call into Node, and V8 keeps the result flat. */
const SHORT_STRING = 12;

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
    if (tag === Tag.UTF16) return this.span(2 * length).toString("utf16le");
    if (length > SHORT_STRING) return this.span(length).toString("latin1");
    const bytes = this.#bytes;
    let at = this.#take(length);
    let text = "";
    for (; at + 4 <= this.#at; at += 4) {
      text += String.fromCharCode(bytes[at]!, bytes[at + 1]!, bytes[at + 2]!, bytes[at + 3]!);
    }
    for (; at < this.#at; at++) text += String.fromCharCode(bytes[at]!);
    return text;
  }

  /** The next bytes, not copied. */
  span(lengthBytes: number): Buffer {
    const bytes = this.#bytes;
    this.#buffer ??= Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return this.#buffer.subarray(this.#take(lengthBytes), this.#at);
  }

  #take(lengthBytes: number): number {
    const at = this.#at;
    if (at + lengthBytes > this.#bytes.length) throw new RangeError("it ends too soon");
    this.#at = at + lengthBytes;
    return at;
  }
}

const { readDoubleLE } = Buffer.prototype as { readDoubleLE: (this: Uint8Array, offset: number) => number };
