import type { BufferPool } from "../../../../lib/buffer-pool";
import { copyElements, elementTypeOf, type TypedArray } from "../../../../lib/element-types";

/** What one call has borrowed. A call that fails gives nothing back, as a transfer may still touch it. */
export class Scratch {
  readonly #pool: BufferPool;
  #borrowed: ArrayBufferLike[] | undefined;

  constructor(pool: BufferPool) {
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
