import type { Destination } from "../../../lib/data";
import { copyElements, isTypedArray } from "../../../lib/element-types";
import { allocatePayload, type Payload } from "../../../lib/payload";

/** `sendrecv` may receive into the array that it sends. */
export function apartFrom(into: Destination | undefined, payload: Payload): Payload {
  const target = into === undefined || isTypedArray(into) ? into : into.array;
  const { data, type } = payload;
  if (target?.buffer !== data.buffer) return payload;
  if (
    target.byteOffset >= data.byteOffset + data.byteLength ||
    data.byteOffset >= target.byteOffset + target.byteLength
  )
    return payload;
  const copy = allocatePayload(type, data.byteLength);
  copyElements(data, copy);
  return { type, data: copy };
}
