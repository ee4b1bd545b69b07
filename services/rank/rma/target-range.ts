import { type Datatype, isDatatype } from "../datatypes";
import { overlaps } from "../datatypes/overlap";
import { runsOf } from "../datatypes/walk";
import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import type { OpenWindow } from "./open-window";
import type { RmaOp } from "./rma-op";

/** Where an operation applies. */
export interface TargetOptions<Target extends number | null = number> {
  /** The rank whose part it is, or `null` for nobody: the call then does nothing, and a fetch gives undefined. */
  target: Target;
  /** In elements from the start of that part. The default is 0. */
  offset?: number | undefined;
  /** Selects the elements at the target, from `offset` on. It repeats as often as the data needs. */
  datatype?: Datatype | undefined;
  /** Ends the wait. The operation may still take effect, in whole or in part. */
  signal?: AbortSignal | undefined;
}

function checkInside(window: OpenWindow, call: string, target: number, low: number, high: number): void {
  const length = window.lengths[target]!;
  if (low >= 0 && high <= length) return;
  const range = high - low > 1 ? `elements ${low} to ${high - 1}` : `element ${low}`;
  throw new MpiError(
    "MPI_ERR_RMA_RANGE",
    `${call} reaches ${range} of rank ${target}, whose part of ${window.channel.name} has ${length}: ` +
      "change the offset or the count",
  );
}

/**
 * Sets the operation's elements at the target, and returns how many they are. Without `count`, they are one copy
 * of the datatype, or else the rest of the part.
 */
export function aim(
  window: OpenWindow,
  op: RmaOp,
  { offset = 0, datatype }: TargetOptions<number | null>,
  count: number | undefined,
): number {
  const { name: call, peer: target } = op;
  if (!Number.isInteger(offset))
    throw new MpiError("MPI_ERR_ARG", `\`offset\` must be a whole number, not ${describeValue(offset)}`);
  if (datatype === undefined) {
    count ??= Math.max(0, window.lengths[target]! - offset);
    checkInside(window, call, target, offset, offset + count);
    op.offset = offset;
    op.byteLength = count * window.type.bytes;
    return (op.count = count);
  }
  if (!isDatatype(datatype))
    throw new MpiError("MPI_ERR_TYPE", `\`datatype\` must be a Datatype, not ${describeValue(datatype)}`);
  if (datatype.definition.alignmentBytes > 0 && window.type.name !== "Uint8Array")
    throw new MpiError(
      "MPI_ERR_TYPE",
      `a struct lies over bytes, not a ${window.type.name}: use a window of Uint8Array`,
    );
  count ??= datatype.size;
  if (count === 0) return 0;
  if (count % datatype.size !== 0) {
    throw new MpiError(
      "MPI_ERR_COUNT",
      `${call} moves ${count} elements, but the target's datatype selects ${datatype.size}: use a multiple of that`,
    );
  }
  const { layout } = datatype.place(call, { count: count / datatype.size });
  checkInside(window, call, target, offset + layout.low, offset + layout.high);
  if (op.writes && overlaps(layout)) {
    throw new MpiError(
      "MPI_ERR_TYPE",
      `the target's datatype selects an element twice, so ${call} cannot write through it: use one that does not overlap`,
    );
  }
  op.byteLength = count * window.type.bytes;
  op.follow(runsOf(layout, offset));
  return count;
}
