// One JavaScript loop for each (operator, element type). V8 specializes a loop to the array type that it has
// seen, so a loop shared between types, or closures from one factory, run many times slower.

const UNROLL = 8;

/** For each operator, the source of `a op b`. */
function expressions({ name, kind, bits }) {
  const big = kind !== "f" && bits === 64;
  const infix = (sign) => `a ${sign} b`;
  const zero = big ? "0n" : "0";
  const truth = (sign) => `+(a !== ${zero}) ${sign} +(b !== ${zero})`;
  const logical = (sign) => (big ? `TRUTHS[${truth(sign)}]` : truth(sign));
  const shared = { land: logical("&"), lor: logical("|"), lxor: logical("^") };
  if (kind === "f") {
    // Which NaN comes out of Math.min depends on the operands' order and on the compiler's tier.
    const extreme = (which) => `(a = Math.${which}(a, b)) === a ? a : NaN`;
    return { sum: infix("+"), prod: infix("*"), min: extreme("min"), max: extreme("max"), ...shared };
  }
  // With asIntN around it, V8 computes in a register and allocates no bigint.
  const wrap = (sum) =>
    big ? `BigInt.asIntN(64, ${sum})` : `(${sum}) ${/Clamped/.test(name) ? "& 255" : "| 0"}`;
  return {
    sum: wrap(infix("+")),
    prod: wrap(big ? infix("*") : "Math.imul(a, b)"),
    min: "a < b ? a : b",
    max: "a > b ? a : b",
    ...shared,
    band: wrap(infix("&")),
    bor: wrap(infix("|")),
    bxor: wrap(infix("^")),
  };
}

function loop([op, expression]) {
  const step = (index) => `a = l[${index}]; b = r[${index}]; o[${index}] = ${expression};`;
  // `| 0` spares an overflow check for each element; the plain loop finishes arrays too long for it.
  const steps = Array.from({ length: UNROLL }, (_, k) => step(`(i + ${k}) | 0`));
  return `${op}(o, l, r) {
const n = o.length, unrolled = Math.min(n, ${2 ** 30}) & -${UNROLL};
let i = 0, a, b;
for (; i < unrolled; i = (i + ${UNROLL}) | 0) {
${steps.join("\n")}
}
for (; i < n; i++) { ${step("i")} }
},`;
}

export function loopsSource(types) {
  const table = (type) => `${type.name}: {\n${Object.entries(expressions(type)).map(loop).join("\n")}\n},`;
  return `// @ts-nocheck
import type { Kernel } from "../kernels";
const TRUTHS = new BigInt64Array([0n, 1n]);
export const LOOPS: Record<string, Record<string, Kernel>> = {
${types.map(table).join("\n")}
};
`;
}
