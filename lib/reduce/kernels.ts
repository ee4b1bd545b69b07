import { copyElements, type ElementType, type TypedArray } from "../element-types";
import { MpiError } from "../errors";
import { LOOPS } from "./generated/loops";
import { type AccumulateOp, type BuiltinOp, isBuiltinOp, unknownOperator } from "./operator-names";
import { simdKernel } from "./simd";

/** Sets `out[i] = left[i] op right[i]` for `out.length` elements. `out` may be `left` or `right`. */
export type Kernel = (out: TypedArray, left: TypedArray, right: TypedArray) => void;

/** For each kernel, what makes its SIMD form on first use. */
const SIMD_FORMS = new Map<Kernel, () => Kernel | undefined>();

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
  let made: Kernel | undefined;
  const simd = (): Kernel | undefined => (made ??= simdKernel(op, typeName));
  const byLength: Kernel = (out, left, right) =>
    ((out.length < SIMD_FROM_ELEMENTS ? loop : simd()) ?? loop)(out, left, right);
  // With two lanes and one instruction an element, the copies cost more than SIMD saves once data is not cached.
  const kernel = typeName === "Float64Array" && (op === "sum" || op === "prod") ? loop : byLength;
  SIMD_FORMS.set(kernel, simd);
  return kernel;
}

/** A form whose operands may be bytes at any address, as it copies them anyway. */
export function unalignedForm(kernel: Kernel): Kernel | undefined {
  return SIMD_FORMS.get(kernel)?.();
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
