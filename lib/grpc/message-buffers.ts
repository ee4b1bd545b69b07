import { BufferPool } from "../buffer-pool";

/** Before each gRPC message: a flag for compression, and the length as a big-endian uint32. */
export const PREFIX_BYTES = 5;

/** Node cuts shorter buffers from a slab of its own. */
const POOLED_FROM_BYTES = 4 * 2 ** 10;
const MOST_HELD_BYTES = 8 * 2 ** 20;
const WIDEST_ELEMENT_BYTES = 8;

/**
 * Buffers for gRPC messages, which stay in the processor's cache by being used again. Freeing them early would do as
 * well, but it takes detaching, and after the first detach V8 runs every typed-array loop of the program 40% slower.
 */
export class MessageBuffers {
  readonly #pool = new BufferPool(MOST_HELD_BYTES);

  /** It ends at an aligned address, so that an array at the end of a message can be read where it lies. */
  take(byteLength: number): Buffer {
    if (byteLength < POOLED_FROM_BYTES) return Buffer.allocUnsafe(byteLength);
    const padding = -byteLength & (WIDEST_ELEMENT_BYTES - 1);
    return Buffer.from(this.#pool.take(padding + byteLength), padding, byteLength);
  }

  giveBack(buffer: Buffer): void {
    if (buffer.length >= POOLED_FROM_BYTES) this.#pool.giveBack(buffer.buffer);
  }
}
