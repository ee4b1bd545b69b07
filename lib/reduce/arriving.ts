// Combining an array with bytes that have just been read, which lie wherever their frame's header ended.
import { ELEMENT_TYPES, type ElementType, type TypedArray } from "../element-types";
import { type Kernel, unalignedForm } from "./kernels";

/** Small enough to stay in the processor's cache between the copy and the loop. */
const STAGING_BYTES = 32 * 1024;
/** Below this size, a copy costs less than a view. */
const VIEW_FROM_BYTES = 512;

/** Each use ends at once, so all of a thread's reductions share it. */
const staging = new Uint8Array(STAGING_BYTES);
const stagingViews = ELEMENT_TYPES.map((): TypedArray | undefined => undefined);

/** Sets `out` to `own` combined with `bytes`, which go on the left if they are `fromLower`. */
export function combineArriving(
  kernel: Kernel,
  type: ElementType,
  out: TypedArray,
  own: TypedArray,
  bytes: Uint8Array,
  fromLower: boolean,
): void {
  let theirs: TypedArray;
  if (bytes.length >= VIEW_FROM_BYTES && bytes.byteOffset % type.bytes === 0) {
    theirs = new type.Array(bytes.buffer, bytes.byteOffset, out.length);
  } else {
    const unaligned = bytes.length >= VIEW_FROM_BYTES ? unalignedForm(kernel) : undefined;
    if (unaligned) return unaligned(out, fromLower ? bytes : own, fromLower ? own : bytes);
    if (bytes.length > STAGING_BYTES) {
      const step = STAGING_BYTES / type.bytes;
      for (let at = 0; at < out.length; at += step) {
        const piece = bytes.subarray(at * type.bytes, (at + step) * type.bytes);
        combineArriving(
          kernel,
          type,
          out.subarray(at, at + step),
          own.subarray(at, at + step),
          piece,
          fromLower,
        );
      }
      return;
    }
    staging.set(bytes);
    theirs = stagingViews[type.id] ??= new type.Array(staging.buffer, 0, STAGING_BYTES / type.bytes);
  }
  if (fromLower) kernel(out, theirs, own);
  else kernel(out, own, theirs);
}
