// The built-in operators on lone values.
import { describeValue } from "../describe-value";
import { MpiError } from "../errors";
import { checkLocated, combineLocated, type Located } from "./located";
import { type BuiltinOp, type ElementwiseOp, isBuiltinOp, unknownOperator } from "./operator-names";

export type { Located };

type Scalar = number | bigint | boolean;

const isLogical = (op: BuiltinOp): boolean => op === "land" || op === "lor" || op === "lxor";
const isBitwise = (op: BuiltinOp): boolean => op === "band" || op === "bor" || op === "bxor";

/** Throws unless `op` takes this value, which is not a typed array. */
export function checkScalar(op: BuiltinOp, value: unknown): void {
  if (!isBuiltinOp(op)) throw unknownOperator(op);
  if (op === "minloc" || op === "maxloc") return checkLocated(op, value);
  if (typeof value === "bigint" || (typeof value === "boolean" && isLogical(op))) return;
  if (typeof value !== "number") {
    const kinds = `a number, a bigint${isLogical(op) ? ", a boolean" : ""} or a typed array`;
    const advice = Array.isArray(value)
      ? "convert it, as with Float64Array.from"
      : "pass a function as the operator";
    throw new MpiError("MPI_ERR_OP", `"${op}" takes ${kinds}, not ${describeValue(value)}: ${advice}`);
  }
  if (isBitwise(op) && !Number.isSafeInteger(value)) {
    throw new MpiError(
      "MPI_ERR_OP",
      `"${op}" takes integers below 2^53, not ${value}: round it, or pass a bigint`,
    );
  }
}

/** `left op right`, of the operands' kind. `right` may come from a peer, so both are checked. */
export function combineScalars(op: BuiltinOp, left: unknown, right: unknown): unknown {
  checkScalar(op, left);
  checkScalar(op, right);
  if (op === "minloc" || op === "maxloc") return combineLocated(op, left as Located, right as Located);
  if (typeof left !== typeof right) {
    throw new MpiError(
      "MPI_ERR_NOT_SAME",
      `"${op}" got a ${typeof left} from one rank and a ${typeof right} from another: pass the same kind on all`,
    );
  }
  if (typeof left === "number") return combineNumbers(op, left, right as number);
  if (typeof left === "bigint") return combineBigints(op, left, right as bigint);
  return combineTruths(op, left as boolean, right as boolean);
}

function combineNumbers(op: ElementwiseOp, left: number, right: number): number {
  if (op === "sum") return left + right;
  if (op === "prod") return left * right;
  if (op === "min") return Math.min(left, right);
  if (op === "max") return Math.max(left, right);
  if (isLogical(op)) return Number(combineTruths(op, left, right));
  // JavaScript's own bitwise operators would drop all but 32 bits.
  return Number(combineBigints(op, BigInt(left), BigInt(right)));
}

function combineBigints(op: ElementwiseOp, left: bigint, right: bigint): bigint {
  if (op === "sum") return left + right;
  if (op === "prod") return left * right;
  if (op === "min") return left < right ? left : right;
  if (op === "max") return left > right ? left : right;
  if (op === "band") return left & right;
  if (op === "bor") return left | right;
  if (op === "bxor") return left ^ right;
  return BigInt(combineTruths(op, left, right));
}

function combineTruths(op: ElementwiseOp, left: Scalar, right: Scalar): boolean {
  if (op === "land") return isTrue(left) && isTrue(right);
  return op === "lor" ? isTrue(left) || isTrue(right) : isTrue(left) !== isTrue(right);
}

/** As in C, everything but zero is true, and so is NaN. */
function isTrue(value: Scalar): boolean {
  return value !== 0 && value !== 0n && value !== false;
}
