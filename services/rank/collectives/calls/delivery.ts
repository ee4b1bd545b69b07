// From what an algorithm leaves to what the user gets. A wrong `into` is one rank's own fault, so it is found only
// here, after that rank has played its part, and the communicator stays usable.
import { type Destination, fromPayload, sinkFor } from "../../datatypes/payloads";
import { isView } from "../../datatypes/view";
import { copyElements, isTypedArray, type TypedArray } from "../../../../lib/element-types";
import { allocatePayload, checkFits, type Payload, VALUE_TYPE } from "../../../../lib/payload";
import { canHold } from "../data/blocks";

function prefix(array: TypedArray, byteLength: number): TypedArray {
  return byteLength === array.byteLength ? array : array.subarray(0, byteLength / array.BYTES_PER_ELEMENT);
}

/** The start of `into`, if such data can go straight there. */
export function placeIn(into: unknown, type: number, byteLength: number): TypedArray | undefined {
  return isTypedArray(into) && canHold(into, type, byteLength) ? prefix(into, byteLength) : undefined;
}

export function sameMemory(a: TypedArray, b: TypedArray): boolean {
  return a === b || (a.byteLength === b.byteLength && a.byteOffset === b.byteOffset && a.buffer === b.buffer);
}

export function overlap(a: TypedArray, b: TypedArray): boolean {
  return (
    a.buffer === b.buffer &&
    a.byteOffset < b.byteOffset + b.byteLength &&
    b.byteOffset < a.byteOffset + a.byteLength
  );
}

/** Throws unless `into` can take such data. */
export function checkInto(into: Destination, type: number, byteLength: number): void {
  if (isTypedArray(into)) checkFits(type, byteLength, into, into.length);
  else sinkFor(into).open(type, byteLength);
}

/** The result of a call. It is copied to `into` only if it is not there already. */
export function deliver(payload: Payload, into: Destination | undefined): unknown {
  if (into === undefined) return fromPayload(payload);
  const { type, data } = payload;
  if (data === into) return into;
  checkInto(into, type, data.byteLength);
  if (isView(into)) {
    into.unpack(data);
    return into.array;
  }
  const filled = prefix(into, data.byteLength);
  if (!sameMemory(data, filled)) copyElements(data, filled);
  return filled;
}

/** For data that is still the caller's input, which a result must not share. */
export function detached(payload: Payload): Payload {
  if (payload.type === VALUE_TYPE) return payload;
  const data = allocatePayload(payload.type, payload.data.byteLength);
  copyElements(payload.data, data);
  return { type: payload.type, data };
}
