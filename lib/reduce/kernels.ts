import { copyElements, type ElementType, type TypedArray } from "../element-types";
import { MpiError } from "../errors";
import { LOOPS, UNALIGNED_FLOAT64_LOOPS } from "./generated/loops";
import { type AccumulateOp, type BuiltinOp, isBuiltinOp, unknownOperator } from "./operator-names";
import { simdKernel } from "./simd";

/** Sets `out[i] = left[i] op right[i]` for `out.length` elements. `out` may be `left` or `right`. */
export type Kernel = (out: TypedArray, left: TypedArray, right: TypedArray) => void;

/** The same, for operands at any address. */
export type UnalignedKernel = (out: TypedArray, left: DataView, right: DataView) => void;

/** From this length, SIMD repays copying the operands in and the result out. */
const SIMD_FROM_ELEMENTS = 512;

/** By element type and operator. Both forms of a kernel give the same bits, so ranks may differ in which they use. */
const KERNELS: ReadonlyMap<string, ReadonlyMap<string, Kernel>> = new Map(
  Object.entries(LOOPS).map(([typeName, loops]) => [
    typeName,
    new Map(Object.entries(loops).map(([op, loop]) => [op, fastest(op, typeName, loop)])),
  ]),
);

function fastest(op: string, typeName: string, loop: Kernel): Kernel {
  // With two lanes and one instruction an element, the copies cost more than SIMD saves once data is not cached.
  if (typeName === "Float64Array" && (op === "sum" || op === "prod")) return loop;
  let long: Kernel | undefined;
  return (out, left, right) => {
    if (out.length < SIMD_FROM_ELEMENTS) loop(out, left, right);
    else (long ??= simdKernel(op, typeName) ?? loop)(out, left, right);
  };
}

const UNALIGNED_FORMS = new Map(
  Object.entries(UNALIGNED_FLOAT64_LOOPS).map(([op, loop]) => [LOOPS.Float64Array![op]!, loop]),
);

/** Only for the kernels that use no SIMD, as the others copy their operands anyway. */
export function unalignedForm(kernel: Kernel): UnalignedKernel | undefined {
  return UNALIGNED_FORMS.get(kernel);
}

function copyPrefix(source: TypedArray, out: TypedArray): void {
  if (source !== out) copyElements(source.length > out.length ? source.subarray(0, out.length) : source, out);
}

const replace: Kernel = (out, _left, right) => copyPrefix(right, out);
const noop: Kernel = (out, left) => copyPrefix(left, out);

/** Throws MPI_ERR_OP for an operator that is unknown, or that does not apply to the type. */
export function kernelFor(op: BuiltinOp | AccumulateOp, type: ElementType): Kernel {
  const kernel = KERNELS.get(type.name)!.get(op);
  if (kernel !== undefined) return kernel;
  if (op === "replace") return replace;
  if (op === "noop") return noop;
  if (!isBuiltinOp(op)) throw unknownOperator(op);
  const advice =
    op === "minloc" || op === "maxloc"
      ? "pass { value, index } to a reduction"
      : "bitwise operators need an array of integers, such as an Int32Array";
  throw new MpiError("MPI_ERR_OP", `"${op}" does not apply to ${type.name}: ${advice}`);
}
