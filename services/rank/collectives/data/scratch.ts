import { copyElements, elementTypeOf, type TypedArray } from "../../../../lib/element-types";
import { allocatePayload } from "../../../../lib/payload";

/** So that finding a buffer stays quick after a burst of concurrent calls. */
const MOST_BUFFERS = 32;
/** Its arrays can be the largest. */
const WIDEST_TYPE = elementTypeOf(new Float64Array(0)).id;

/** A communicator's spare buffers. Fresh memory costs a page fault for every 4 KiB, which is more than a copy. */
export class ScratchPool {
  #limitBytes: number;
  #heldBytes = 0;
  /** Least recently used first. */
  readonly #buffers: ArrayBufferLike[] = [];

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  get heldBytes(): number {
    return this.#heldBytes;
  }

  take(byteLength: number): ArrayBufferLike {
    const index = this.#buffers.findLastIndex(
      (buffer) => buffer.byteLength >= byteLength && buffer.byteLength <= 4 * byteLength + 64,
    );
    if (index < 0) return allocatePayload(WIDEST_TYPE, Math.ceil(byteLength / 8) * 8).buffer;
    const buffer = this.#buffers.splice(index, 1)[0]!;
    this.#heldBytes -= buffer.byteLength;
    return buffer;
  }

  giveBack(buffer: ArrayBufferLike): void {
    if (buffer.byteLength > this.#limitBytes) return;
    this.#buffers.push(buffer);
    this.#heldBytes += buffer.byteLength;
    while (this.#heldBytes > this.#limitBytes || this.#buffers.length > MOST_BUFFERS) {
      this.#heldBytes -= this.#buffers.shift()!.byteLength;
    }
  }

  /** For good: calls that are still pending keep what they have, and nothing is taken back. */
  release(): void {
    this.#limitBytes = -1;
    this.#heldBytes = 0;
    this.#buffers.length = 0;
  }
}

/** What one call has borrowed. A call that fails gives nothing back, as a transfer may still touch it. */
export class Scratch {
  readonly #pool: ScratchPool;
  #borrowed: ArrayBufferLike[] | undefined;

  /** Without a pool, every array is fresh. */
  constructor(pool = new ScratchPool(0)) {
    this.#pool = pool;
  }

  /** An array of the same element type as `model`, with arbitrary contents. */
  like(model: TypedArray, length = model.length): TypedArray {
    const type = elementTypeOf(model);
    const buffer = this.#pool.take(length * type.bytes);
    (this.#borrowed ??= []).push(buffer);
    return new type.Array(buffer, 0, length);
  }

  copyOf(array: TypedArray): TypedArray {
    const copy = this.like(array);
    copyElements(array, copy);
    return copy;
  }

  giveBack(): void {
    if (this.#borrowed) for (const buffer of this.#borrowed) this.#pool.giveBack(buffer);
    this.#borrowed = undefined;
  }
}
