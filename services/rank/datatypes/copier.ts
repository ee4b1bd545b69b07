import type { TypedArray } from "../../../lib/element-types";
import type { Visitor } from "./walk";

/** From this size, memcpy repays the making of two views. */
const MEMCPY_FROM_BYTES = 256;
const MEMCPY_LIMIT_BYTES = 2 ** 30;

/**
 * Copies the visited elements of an array to or from consecutive bytes. It moves words through DataViews, so one
 * loop stays fast for every element type, takes unaligned bytes, and keeps each NaN's bits.
 */
export class Copier implements Visitor {
  readonly #spread: DataView;
  readonly #packed: DataView;
  readonly #elementBytes: number;
  readonly #packs: boolean;
  #at = 0;

  constructor(direction: "pack" | "unpack", array: TypedArray, packed: TypedArray) {
    this.#spread = new DataView(array.buffer, array.byteOffset, array.byteLength);
    this.#packed = new DataView(packed.buffer, packed.byteOffset, packed.byteLength);
    this.#elementBytes = array.BYTES_PER_ELEMENT;
    this.#packs = direction === "pack";
  }

  visit(start: number, length: number, count: number, stride: number): void {
    const unit = this.#elementBytes;
    const bytes = length * unit;
    if (this.#packs)
      copy(this.#spread, start * unit, stride * unit, this.#packed, this.#at, bytes, bytes, count);
    else copy(this.#packed, this.#at, bytes, this.#spread, start * unit, stride * unit, bytes, count);
    this.#at += bytes * count;
  }
}

function copy(
  source: DataView,
  from: number,
  sourceStep: number,
  target: DataView,
  to: number,
  targetStep: number,
  bytes: number,
  count: number,
): void {
  if (bytes === 8 && count > 1) return copyColumn(source, from, sourceStep, target, to, targetStep, count);
  for (; count > 0; count--, from += sourceStep, to += targetStep) {
    if (bytes >= MEMCPY_FROM_BYTES) {
      memcpy(source, from, target, to, bytes);
      continue;
    }
    let i = 0;
    for (; i + 8 <= bytes; i += 8) {
      target.setInt32(to + i, source.getInt32(from + i, true), true);
      target.setInt32(to + i + 4, source.getInt32(from + i + 4, true), true);
    }
    if (i + 4 <= bytes) {
      target.setInt32(to + i, source.getInt32(from + i, true), true);
      i += 4;
    }
    for (; i < bytes; i++) target.setUint8(to + i, source.getUint8(from + i));
  }
}

/** A column of float64 is the usual narrow pattern, and is quicker in a loop of its own. */
function copyColumn(
  source: DataView,
  from: number,
  sourceStep: number,
  target: DataView,
  to: number,
  targetStep: number,
  count: number,
): void {
  for (let i = 0; i < count; i++) {
    const origin = from + i * sourceStep;
    const place = to + i * targetStep;
    target.setInt32(place, source.getInt32(origin, true), true);
    target.setInt32(place + 4, source.getInt32(origin + 4, true), true);
  }
}

function memcpy(source: DataView, from: number, target: DataView, to: number, bytes: number): void {
  for (let done = 0; done < bytes; done += MEMCPY_LIMIT_BYTES) {
    const length = Math.min(bytes - done, MEMCPY_LIMIT_BYTES);
    const part = new Uint8Array(source.buffer, source.byteOffset + from + done, length);
    new Uint8Array(target.buffer, target.byteOffset + to + done, length).set(part);
  }
}
