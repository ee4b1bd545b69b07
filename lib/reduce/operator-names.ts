import { describeValue } from "../describe-value";
import { MpiError } from "../errors";

export const ELEMENTWISE_OPS = [
  "sum",
  "prod",
  "min",
  "max",
  "land",
  "lor",
  "lxor",
  "band",
  "bor",
  "bxor",
] as const;
export const BUILTIN_OPS = [...ELEMENTWISE_OPS, "minloc", "maxloc"] as const;
export const ACCUMULATE_OPS = [...ELEMENTWISE_OPS, "replace", "noop"] as const;

export type ElementwiseOp = (typeof ELEMENTWISE_OPS)[number];

/** MPI's predefined reduction operators: MPI_SUM, MPI_PROD and so on. */
export type BuiltinOp = (typeof BUILTIN_OPS)[number];

/** The operators of MPI_Accumulate: the element-wise ones, MPI_REPLACE and MPI_NO_OP. */
export type AccumulateOp = (typeof ACCUMULATE_OPS)[number];

export function isBuiltinOp(op: unknown): op is BuiltinOp {
  return BUILTIN_OPS.includes(op as BuiltinOp);
}

export function unknownOperator(op: unknown): MpiError {
  const known = BUILTIN_OPS.map((name) => `"${name}"`).join(", ");
  const problem = op === "replace" || op === "noop" ? "is for windows only" : "is not an operator";
  return new MpiError("MPI_ERR_OP", `${describeValue(op)} ${problem}: use one of ${known}`);
}
