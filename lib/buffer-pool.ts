import { elementTypeOf } from "./element-types";
import { allocatePayload } from "./payload";

/** So that finding a buffer stays quick after a burst of concurrent calls. */
const MOST_BUFFERS = 32;
/** Its arrays can be the largest. */
const WIDEST_TYPE = elementTypeOf(new Float64Array(0)).id;

/** Spare buffers. Fresh memory costs a page fault for every 4 KiB, which is more than a copy. */
export class BufferPool {
  #limitBytes: number;
  readonly #mostBuffers: number;
  #heldBytes = 0;
  /** Least recently used first. */
  readonly #buffers: ArrayBufferLike[] = [];

  constructor(limitBytes: number, mostBuffers = MOST_BUFFERS) {
    this.#limitBytes = limitBytes;
    this.#mostBuffers = mostBuffers;
  }

  get heldBytes(): number {
    return this.#heldBytes;
  }

  take(byteLength: number, mostBytes = 4 * byteLength + 64): ArrayBufferLike {
    const index = this.#buffers.findLastIndex(
      (buffer) => buffer.byteLength >= byteLength && buffer.byteLength <= mostBytes,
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
    while (this.#heldBytes > this.#limitBytes || this.#buffers.length > this.#mostBuffers) {
      this.#heldBytes -= this.#buffers.shift()!.byteLength;
    }
  }

  /** For good: borrowers keep what they have, and nothing is taken back. */
  release(): void {
    this.#limitBytes = -1;
    this.#heldBytes = 0;
    this.#buffers.length = 0;
  }
}
