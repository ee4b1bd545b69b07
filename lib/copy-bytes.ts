/** Below this size, the call into Node costs more than it saves. */
const NATIVE_FROM_BYTES = 2048;

/** It takes any Uint8Array for `this`. */
const { fill } = Buffer.prototype as { fill: (this: Uint8Array, pattern: Uint8Array) => unknown };

/**
 * Copies `source` to a `target` of the same length. Where either is shared memory, V8's `set` and Buffer's `copy`
 * move words or single bytes. Buffer's `fill` is a plain memcpy: at 256 KiB, 2.4 and 9 times as fast.
 */
export function copyBytes(source: Uint8Array, target: Uint8Array): void {
  if (source.length < NATIVE_FROM_BYTES || !crossesSharedMemory(source.buffer, target.buffer))
    target.set(source);
  else fill.call(target, source);
}

function crossesSharedMemory(from: ArrayBufferLike, to: ArrayBufferLike): boolean {
  return from !== to && (from instanceof SharedArrayBuffer || to instanceof SharedArrayBuffer);
}
