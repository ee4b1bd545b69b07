// The short way for a loop of small puts and accumulates. A call's request, and its entry among the pending calls,
// cost several times as much as its step in a batch, and a call that ends at once needs neither.
import type { TypedArray } from "../../../lib/element-types";
import { REPLACE } from "../../../lib/rma/batch";
import { isOpenToWrites } from "./assertions";
import type { OpenWindow } from "./open-window";
import { ACCESS_OPTIONS, type TargetOptions } from "./target-range";

/** True if the call is done. For anything unusual or wrong it changes nothing, and the full way decides. */
export function joinOpenBatch(
  window: OpenWindow,
  data: unknown,
  op: unknown,
  options: TargetOptions | undefined,
): boolean {
  if (!options || options.signal !== undefined || options.datatype !== undefined) return false;
  if (ACCESS_OPTIONS.findUnknown(options) !== undefined) return false;
  const { channel, epochs, type } = window;
  if (channel.endpoint.operations.observer || channel.mailbox.failure) return false;
  if (window.freed || epochs.busyWith !== undefined) return false;
  const array = data as TypedArray;
  if (!ArrayBuffer.isView(array) || array[Symbol.toStringTag] !== type.name || array.length === 0)
    return false;
  const { target, offset = 0 } = options;
  if (!Number.isInteger(target) || !epochs.isAccessing(target) || !isOpenToWrites(window, target))
    return false;
  if (!Number.isInteger(offset) || offset < 0 || !(offset + array.length <= window.lengths[target]!))
    return false;
  const code = op === "replace" ? REPLACE : window.operatorCodes.get(op);
  return code !== undefined && window.outbox.append(target, code, offset, array);
}
