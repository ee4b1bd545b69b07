import type { Destination } from "../datatypes/payloads";
import { isTypedArray } from "../../../lib/element-types";
import type { Payload } from "../../../lib/payload";
import { detached, overlap } from "../collectives/calls/delivery";

/** `sendrecv` may receive into the array that it sends. */
export function apartFrom(into: Destination | undefined, payload: Payload): Payload {
  if (into === undefined) return payload;
  return overlap(isTypedArray(into) ? into : into.array, payload.data) ? detached(payload) : payload;
}
