import { BATCH_BYTES, BULK_BYTES } from "./messages";

/** Holds a full batch, and the small commands or replies that were gathered before it. */
const BUFFER_BYTES = BATCH_BYTES + 2 * BULK_BYTES;

/**
 * Fresh memory costs a page fault for each 4 KiB, and dead buffers set off full collections. The reference is weak,
 * so that what a burst needed goes back to the system afterwards.
 */
let pool = new WeakRef<ArrayBufferLike[]>([]);

/** Bytes with arbitrary contents. They end on a multiple of 8, so that elements at their end can be read in place. */
export function borrowBytes(length: number): Uint8Array {
  const padded = Math.ceil(length / 8) * 8;
  const isPooled = length >= BULK_BYTES && padded <= BUFFER_BYTES;
  const { buffer, byteOffset } = isPooled
    ? { buffer: pool.deref()?.pop() ?? Buffer.allocUnsafeSlow(BUFFER_BYTES).buffer, byteOffset: 0 }
    : Buffer.allocUnsafe(padded);
  return new Uint8Array(buffer, byteOffset + padded - length, length);
}

/** For what `borrowBytes` gave, once nothing reads it any more. */
export function returnBytes({ buffer }: Uint8Array): void {
  if (buffer.byteLength !== BUFFER_BYTES) return;
  const free = pool.deref();
  if (free) free.push(buffer);
  else pool = new WeakRef([buffer]);
}
