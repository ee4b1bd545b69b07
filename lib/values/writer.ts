import { MpiError } from "../errors";
import { MAX_VALUE_BYTES, Tag } from "./format";

/** Up to this length, a loop over the characters is faster than a call into Node. */
const SHORT_STRING = 32;
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

/** Appends to a buffer that grows. */
export class Writer {
  #bytes: Buffer;
  #at = 0;

  constructor(capacityBytes: number) {
    this.#bytes = Buffer.allocUnsafe(capacityBytes);
  }

  byte(value: number): void {
    this.#reserve(1);
    this.#bytes[this.#at++] = value;
  }

  count(value: number): void {
    this.#reserve(5);
    for (; value > 0x7f; value >>>= 7) this.#bytes[this.#at++] = value | 0x80;
    this.#bytes[this.#at++] = value;
  }

  int32(value: number): void {
    this.#reserve(4);
    const bytes = this.#bytes;
    const at = this.#at;
    bytes[at] = value;
    bytes[at + 1] = value >> 8;
    bytes[at + 2] = value >> 16;
    bytes[at + 3] = value >> 24;
    this.#at = at + 4;
  }

  float64(value: number): void {
    this.#reserve(8);
    this.#at = this.#bytes.writeDoubleLE(value, this.#at);
  }

  /** A string, with its tag. */
  string(text: string): void {
    if (text.length <= SHORT_STRING && this.#shortLatin1(text)) return;
    const wide = BEYOND_LATIN1.test(text);
    this.byte(wide ? Tag.UTF16 : Tag.LATIN1);
    this.count(text.length);
    this.span(text.length * (wide ? 2 : 1)).write(text, wide ? "utf16le" : "latin1");
  }

  /** The next bytes, for the caller to fill. */
  span(lengthBytes: number): Buffer {
    this.#reserve(lengthBytes);
    return this.#bytes.subarray(this.#at, (this.#at += lengthBytes));
  }

  finish(): Uint8Array {
    return this.#bytes.subarray(0, this.#at);
  }

  #shortLatin1(text: string): boolean {
    const length = text.length;
    this.#reserve(2 + length);
    const bytes = this.#bytes;
    const at = this.#at + 2;
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0xff) return false;
      bytes[at + i] = code;
    }
    bytes[at - 2] = Tag.LATIN1;
    bytes[at - 1] = length;
    this.#at = at + length;
    return true;
  }

  #reserve(lengthBytes: number): void {
    if (this.#at + lengthBytes > this.#bytes.length) this.#grow(this.#at + lengthBytes);
  }

  #grow(neededBytes: number): void {
    if (neededBytes > MAX_VALUE_BYTES) {
      throw new MpiError(
        "MPI_ERR_COUNT",
        "a plain value may take up to 4 GiB: send it in parts, or send its typed arrays by themselves",
      );
    }
    let grown: Buffer;
    try {
      grown = Buffer.allocUnsafe(Math.min(2 * neededBytes, MAX_VALUE_BYTES));
    } catch (cause) {
      const detail = `cannot allocate ${neededBytes} bytes for a plain value: send it in parts`;
      throw new MpiError("MPI_ERR_NO_MEM", detail, { cause });
    }
    grown.set(this.finish());
    this.#bytes = grown;
  }
}
