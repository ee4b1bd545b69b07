// "minloc" and "maxloc".
import { describeValue } from "../describe-value";
import { elementTypeOf, isTypedArray, type TypedArray } from "../element-types";
import { MpiError } from "../errors";

type LocatingOp = "minloc" | "maxloc";
type Numeric = number | bigint;

/** The operand and result of MPI_MINLOC and MPI_MAXLOC: two lone values, or two arrays of one length. */
export type Located =
  | {
      /** What is compared. */
      value: Numeric;
      /** Where the value is from, such as a rank. The lowest wins a tie. */
      index: Numeric;
    }
  | { value: TypedArray; index: TypedArray };

const isNumeric = (value: unknown): value is Numeric =>
  typeof value === "number" || typeof value === "bigint";

export function checkLocated(op: LocatingOp, operand: unknown): void {
  const { value, index } = (operand ?? {}) as { value?: unknown; index?: unknown };
  if (isNumeric(value) && isNumeric(index) && !Number.isNaN(index)) return;
  if (isTypedArray(value) && isTypedArray(index)) {
    if (value.length === index.length) return;
    throw new MpiError(
      "MPI_ERR_COUNT",
      `"${op}" got ${value.length} values and ${index.length} indices: give one index for each value`,
    );
  }
  const found =
    value === undefined && index === undefined
      ? describeValue(operand)
      : `{ value: ${describeValue(value)}, index: ${describeValue(index)} }`;
  throw new MpiError(
    "MPI_ERR_OP",
    `"${op}" takes { value, index }, not ${found}: give two numbers or bigints, or two typed arrays`,
  );
}

export function combineLocated(op: LocatingOp, left: Located, right: Located): Located {
  if (kindOf(left) !== kindOf(right)) {
    throw new MpiError(
      "MPI_ERR_NOT_SAME",
      `"${op}" got ${kindOf(left)} from one rank and ${kindOf(right)} from another: pass the same kind on all`,
    );
  }
  if (isNumeric(left.value)) {
    const other = right as { value: Numeric; index: Numeric };
    const rightWins = beats(op, other.value, other.index, left.value, left.index as Numeric);
    const { value, index } = rightWins ? right : left;
    return { value, index } as Located;
  }
  const value = copyOf(left.value);
  const index = copyOf(left.index as TypedArray);
  const other = right as { value: TypedArray; index: TypedArray };
  for (let i = 0; i < value.length; i++) {
    if (!beats(op, other.value[i]!, other.index[i]!, value[i]!, index[i]!)) continue;
    value[i] = other.value[i]!;
    index[i] = other.index[i]!;
  }
  return { value, index };
}

/** A total order, so that the winner does not depend on the algorithm: NaN, then the value, then the index. */
function beats(op: LocatingOp, value: Numeric, index: Numeric, rival: Numeric, rivalIndex: Numeric): boolean {
  if (value < rival) return op === "minloc";
  if (value > rival) return op === "maxloc";
  if (Number.isNaN(value) !== Number.isNaN(rival)) return Number.isNaN(value);
  if (index !== rivalIndex) return index < rivalIndex;
  // Zeros of both signs tie, as in MPI; the sign decides only where the index cannot.
  return Object.is(op === "minloc" ? value : rival, -0);
}

function kindOf({ value, index }: Located): string {
  const name = (part: Numeric | TypedArray): string =>
    isNumeric(part) ? typeof part : `${elementTypeOf(part).name}(${part.length})`;
  return `{ value: ${name(value)}, index: ${name(index)} }`;
}

/** Buffer's own `slice` does not copy. */
function copyOf(array: TypedArray): TypedArray {
  return Uint8Array.prototype.slice.call(array);
}
