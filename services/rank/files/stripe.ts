// A call goes through a file one stripe at a time, which bounds its memory.
import { BufferPool } from "../../../lib/buffer-pool";
import { Copier } from "../datatypes/copier";
import { walk } from "../datatypes/walk";
import type { Sink } from "../../../lib/payload";
import type { Disk } from "./disk";
import { layoutOf, type Pieces } from "./selection";

export const STRIPE_BYTES = 4 * 2 ** 20;

/** Reading a gap of this size costs about as much as one more system call. */
const SIEVED_GAP_BYTES = 16 * 1024;

/** A collective write holds two stripes, and the marks of what is filled in each. */
const pool = new BufferPool(4 * STRIPE_BYTES);

/** Moves each piece by itself, and waits where `move` gives a promise. `passed` counts the bytes before it. */
async function eachPiece(
  pieces: Pieces,
  move: (start: number, length: number, passed: number) => Promise<void> | undefined,
): Promise<void> {
  let passed = 0;
  for (let at = 0; at < pieces.length; at += 4) {
    const length = pieces[at + 1]!;
    for (let i = 0; i < pieces[at + 2]!; i++, passed += length) {
      const moving = move(pieces[at]! + i * pieces[at + 3]!, length, passed);
      if (moving) await moving;
    }
  }
}

/** Writes consecutive bytes to their pieces of the stripe at `origin`, with no copy. */
export function writePieces(disk: Disk, origin: number, pieces: Pieces, packed: Uint8Array): Promise<void> {
  return eachPiece(pieces, (start, length, passed) => disk.write(packed, passed, length, origin + start));
}

/** The range that holds all pieces, their number and size, and the greatest power of two that divides their bounds. */
function survey(lists: readonly Pieces[]): Record<"low" | "high" | "count" | "bytes" | "grain", number> {
  let [low, high, count, bytes, bits] = [STRIPE_BYTES, 0, 0, 0, 0];
  for (const pieces of lists) {
    for (let at = 0; at < pieces.length; at += 4) {
      const [start, length, times, stride] = [pieces[at]!, pieces[at + 1]!, pieces[at + 2]!, pieces[at + 3]!];
      low = Math.min(low, start);
      high = Math.max(high, start + (times - 1) * stride + length);
      count += times;
      bytes += times * length;
      bits |= start | length | stride;
    }
  }
  return { low, high, count, bytes, grain: bits & -bits };
}

function mark(marks: Uint8Array, pieces: Pieces, grain: number): void {
  for (let at = 0; at < pieces.length; at += 4) {
    const [length, stride] = [(pieces[at + 1]! / grain) | 0, (pieces[at + 3]! / grain) | 0];
    const first = (pieces[at]! / grain) | 0;
    const step = stride || length;
    const end = first + pieces[at + 2]! * step;
    if (length > 16) for (let start = first; start < end; start += step) marks.fill(1, start, start + length);
    else
      for (let i = 0; i < length; i++)
        for (let place = first + i; place < end; place += step) marks[place] = 1;
  }
}

/** A copy of the file's bytes from `origin` on. Only the pieces that are read or stored in it mean anything. */
export class Stripe {
  readonly #disk: Disk;
  readonly #origin: number;
  readonly #bytes = new Uint8Array(pool.take(STRIPE_BYTES));

  constructor(disk: Disk, origin: number) {
    this.#disk = disk;
    this.#origin = origin;
  }

  /** Stores consecutive bytes in their pieces, as they arrive. */
  sinkFor(pieces: Pieces): Sink<void> {
    const layout = layoutOf(pieces);
    return {
      open: () => undefined,
      write: (from, bytes) => {
        if (bytes.length > 0)
          walk(layout, 0, from, from + bytes.length, new Copier("unpack", this.#bytes, bytes));
      },
      close: () => undefined,
    };
  }

  /** Copies the pieces to consecutive bytes. */
  pack(pieces: Pieces, packed?: Uint8Array): Uint8Array {
    packed ??= Buffer.allocUnsafeSlow(survey([pieces]).bytes);
    const copier = new Copier("pack", this.#bytes, packed);
    for (let at = 0; at < pieces.length; at += 4)
      copier.visit(pieces[at]!, pieces[at + 1]!, pieces[at + 2]!, pieces[at + 3]!);
    return packed;
  }

  /** Pieces that lie close together are read in one go, with their gaps: data sieving. */
  async read(lists: readonly Pieces[]): Promise<void> {
    const { low, high, count, bytes } = survey(lists);
    const read = (start: number, length: number): Promise<void> | undefined =>
      this.#disk.read(this.#bytes, start, length, this.#origin + start);
    if (high - low - bytes <= count * SIEVED_GAP_BYTES) await read(low, high - low);
    else for (const pieces of lists) await eachPiece(pieces, read);
  }

  /** Pieces that touch are written as one. A gap is never written, as another call may be filling it. */
  async write(lists: readonly Pieces[]): Promise<void> {
    const { low, high, grain } = survey(lists);
    const marks = Buffer.from(pool.take(high / grain), 0, high / grain).fill(0, low / grain);
    for (const pieces of lists) mark(marks, pieces, grain);
    for (let start = low / grain; start >= 0;) {
      const gap = marks.indexOf(0, start);
      const end = gap < 0 ? marks.length : gap;
      const writing = this.#disk.write(
        this.#bytes,
        start * grain,
        (end - start) * grain,
        this.#origin + start * grain,
      );
      if (writing) await writing;
      start = marks.indexOf(1, end);
    }
    pool.giveBack(marks.buffer);
  }

  /** Not after a failure, as a transfer may still touch the memory then. */
  release(): void {
    pool.giveBack(this.#bytes.buffer);
  }
}
