import { copyElements, type ElementType, type TypedArray } from "../element-types";
import { MpiError } from "../errors";
import { LOOPS } from "./generated/loops";
import { type AccumulateOp, type BuiltinOp, isBuiltinOp, unknownOperator } from "./operator-names";

/** Sets `out[i] = left[i] op right[i]` for `out.length` elements. `out` may be `left` or `right`. */
export type Kernel = (out: TypedArray, left: TypedArray, right: TypedArray) => void;

function copyPrefix(source: TypedArray, out: TypedArray): void {
  if (source !== out) copyElements(source.length > out.length ? source.subarray(0, out.length) : source, out);
}

const replace: Kernel = (out, _left, right) => copyPrefix(right, out);
const noop: Kernel = (out, left) => copyPrefix(left, out);

export function kernelFor(op: BuiltinOp | AccumulateOp, type: ElementType): Kernel {
  if (op === "replace") return replace;
  if (op === "noop") return noop;
  if (!isBuiltinOp(op)) throw unknownOperator(op);
  const kernel = LOOPS[type.name]![op];
  if (kernel !== undefined) return kernel;
  const advice =
    op === "minloc" || op === "maxloc"
      ? "pass { value, index } to a reduction"
      : "bitwise operators need an array of integers, such as an Int32Array";
  throw new MpiError("MPI_ERR_OP", `"${op}" does not apply to ${type.name}: ${advice}`);
}
