/** Below this size, the call into Node costs more than it saves. */
const NATIVE_FROM_BYTES = 2048;

/**
 * Copies `source` to a `target` of the same length. Where either is shared memory, V8's `set` and Buffer's `copy`
 * move words or single bytes. Buffer's `fill` is a plain memcpy: at 256 KiB, 2.4 and 9 times as fast.
 */
export function copyBytes(source: Uint8Array, target: Uint8Array): void {
  if (source.length < NATIVE_FROM_BYTES || source.buffer === target.buffer) target.set(source);
  else (Buffer.prototype as Buffer).fill.call(target, source);
}
