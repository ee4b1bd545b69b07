// The built-in operators: loops for typed arrays, and the same rules for lone values.
export { type Kernel, kernelFor } from "./kernels";
export { ACCUMULATE_OPS, type AccumulateOp, type BuiltinOp } from "./operator-names";
export { checkScalar, combineScalars, type Located } from "./scalars";
