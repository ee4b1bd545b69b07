// The results of a sweep so far. After a line of text with the format's version, each finished item has a record:
// a CRC-32 of the rest of its head, its index as a float64, 8 bytes of its SHA-256, the value's length and CRC-32,
// and then the value as a plain value is encoded. Numbers are little-endian.
import { hash } from "node:crypto";
import { closeSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { messageOf, MpiError } from "../../../../lib/errors";
import { classOfFileError } from "../../errors/file-errors";
import { decodeValue, encodeValue } from "../../../../lib/values";
import type { Captured } from "./messages";

const TITLE = "rankwire journal ";
const FIRST_LINE = Buffer.from(`${TITLE}1\n`);
const At = { index: 4, digest: 12, length: 20, checksum: 24 } as const;
const HEAD_BYTES = 28;
const READ_BYTES = 2 ** 20;

const bytesOf = (captured: Captured): Uint8Array =>
  typeof captured === "object" ? captured : encodeValue(captured);
const digestOf = (item: Captured): Buffer =>
  hash("sha256", bytesOf(item), "buffer").subarray(0, At.length - At.digest);

export class SweepJournal {
  readonly #path: string;
  readonly #file: number;
  /** By index, where the records of earlier runs lie. Their values stay on disk until they are wanted. */
  readonly #offsets = new Map<number, number>();
  #block = { offset: 0, bytes: Buffer.alloc(0) };
  #unwritten: Uint8Array[] = [];

  constructor(path: string) {
    this.#path = path;
    this.#file = this.#onFile(() => openSync(path, "a+"));
    try {
      this.#onFile(() => this.#scan());
    } catch (error) {
      closeSync(this.#file);
      throw error;
    }
  }

  get isEmpty(): boolean {
    return this.#offsets.size === 0;
  }

  /** Whether the item has finished. Throws if the record of that index is another item's. */
  has(index: number, item: Captured): boolean {
    const offset = this.#offsets.get(index);
    if (offset === undefined) return false;
    if (this.#read(offset + At.digest, At.length - At.digest).equals(digestOf(item))) return true;
    throw this.#refusal(`belongs to other items, as item ${index} differs: delete it, or name another file`);
  }

  valueOf(index: number): unknown {
    const offset = this.#offsets.get(index)!;
    return decodeValue(this.#read(offset + HEAD_BYTES, this.#read(offset + At.length, 4).readUInt32LE()));
  }

  /** Throws if it has records beyond so many items. */
  checkTotal(total: number): void {
    for (const index of this.#offsets.keys()) {
      if (index >= total)
        throw this.#refusal(
          `belongs to other items, as it has item ${index} of only ${total}: delete it, or name another file`,
        );
    }
  }

  add(index: number, item: Captured, value: Captured): void {
    const bytes = bytesOf(value);
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    head.writeDoubleLE(index, At.index);
    head.set(digestOf(item), At.digest);
    head.writeUInt32LE(bytes.length, At.length);
    head.writeUInt32LE(crc32(bytes), At.checksum);
    head.writeUInt32LE(crc32(head.subarray(At.index)));
    this.#unwritten.push(head, bytes);
  }

  /** Once it returns, the records outlive a kill of this process. */
  flush(): void {
    const records = this.#unwritten.splice(0);
    if (records.length > 0) this.#onFile(() => writeFileSync(this.#file, Buffer.concat(records)));
  }

  close(): void {
    try {
      this.#onFile(() => fsyncSync(this.#file));
    } finally {
      closeSync(this.#file);
    }
  }

  #scan(): void {
    const { size } = fstatSync(this.#file);
    const start = this.#read(0, FIRST_LINE.length + 8);
    if (size < FIRST_LINE.length && FIRST_LINE.subarray(0, size).equals(start))
      return writeFileSync(this.#file, FIRST_LINE.subarray(size));
    if (!FIRST_LINE.equals(start.subarray(0, FIRST_LINE.length)))
      throw this.#refusal(this.#whyForeign(start.toString()));
    for (let offset = FIRST_LINE.length; offset < size;) {
      const head = this.#read(offset, HEAD_BYTES);
      const isSound = head.length === HEAD_BYTES && head.readUInt32LE() === crc32(head.subarray(At.index));
      const length = isSound ? head.readUInt32LE(At.length) : 0;
      const value = this.#read(offset + HEAD_BYTES, length);
      if (!isSound || value.length < length || crc32(value) !== head.readUInt32LE(At.checksum))
        return this.#dropTornEnd(offset, offset + HEAD_BYTES + length, size);
      this.#offsets.set(head.readDoubleLE(At.index), offset);
      offset += HEAD_BYTES + length;
    }
  }

  #whyForeign(start: string): string {
    const version = new RegExp(`^${TITLE}(\\d+)\n`).exec(start)?.[1];
    if (version !== undefined) return `has format ${version}, and this Rankwire reads format 1: upgrade it`;
    return start.includes(`${TITLE}1`)
      ? "was changed as if it were text: restore it, or name another file"
      : "is not a journal of parallelMap: name another file";
  }

  /** A kill leaves a record cut short, and a power cut may leave zeros after it. Anything else is damage. */
  #dropTornEnd(offset: number, recordEnd: number, size: number): void {
    for (let at = recordEnd; at < size; at += READ_BYTES) {
      if (this.#read(at, READ_BYTES).some((byte) => byte !== 0))
        throw this.#refusal(
          `is damaged at byte ${offset}: to keep the results before that, cut the file to that length`,
        );
    }
    ftruncateSync(this.#file, offset);
  }

  /** Fewer bytes at the end of the file. */
  #read(offset: number, length: number): Buffer {
    const from = offset - this.#block.offset;
    if (from >= 0 && from + length <= this.#block.bytes.length)
      return this.#block.bytes.subarray(from, from + length);
    const bytes = Buffer.allocUnsafe(Math.max(length, 2 ** 14));
    let filled = 0;
    for (let count = 1; count > 0 && filled < bytes.length; filled += count)
      count = readSync(
        this.#file,
        bytes,
        filled,
        Math.min(bytes.length - filled, READ_BYTES),
        offset + filled,
      );
    this.#block = { offset, bytes: bytes.subarray(0, filled) };
    return this.#block.bytes.subarray(0, length);
  }

  #refusal(problem: string): MpiError {
    return new MpiError("MPI_ERR_BAD_FILE", `the journal ${this.#path} ${problem}`);
  }

  #onFile<T>(step: () => T): T {
    try {
      return step();
    } catch (cause) {
      if (cause instanceof MpiError) throw cause;
      throw new MpiError(
        classOfFileError(cause),
        `cannot use the journal ${this.#path}: ${messageOf(cause)}`,
        { cause },
      );
    }
  }
}
