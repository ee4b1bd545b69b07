// Writes one reduction loop for each (operator, element type). V8 specializes a loop to the array type that it
// has seen, so a loop shared between types, or closures from one factory, run many times slower.
import { mkdirSync, writeFileSync } from "node:fs";

const UNROLL = 8;
const TYPES = "Uint8 Int8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64".split(
  " ",
);

function expressions(type) {
  const big = type.startsWith("Big");
  const truth = (x) => `+(${x} !== ${big ? "0n" : "0"})`;
  const logical = (sign) => (a, b) => `${truth(a)} ${sign} ${truth(b)}${big ? " ? 1n : 0n" : ""}`;
  const infix = (sign) => (a, b) => `${a} ${sign} ${b}`;
  const all = {
    sum: infix("+"),
    prod: infix("*"),
    min: (a, b) => (big ? `${a} < ${b} ? ${a} : ${b}` : `Math.min(${a}, ${b})`),
    max: (a, b) => (big ? `${a} > ${b} ? ${a} : ${b}` : `Math.max(${a}, ${b})`),
    land: logical("&"),
    lor: logical("|"),
    lxor: logical("^"),
  };
  if (type.startsWith("Float")) return all;
  const wrap = (x) =>
    big ? `BigInt.asIntN(64, ${x})` : type === "Uint8Clamped" ? `(${x}) & 255` : `(${x}) | 0`;
  return {
    ...all,
    sum: (a, b) => wrap(`${a} + ${b}`),
    prod: (a, b) => wrap(big ? `${a} * ${b}` : `Math.imul(${a}, ${b})`),
    band: infix("&"),
    bor: infix("|"),
    bxor: infix("^"),
  };
}

function loop(op, expression) {
  const step = (i) => `o[${i}] = ${expression(`l[${i}]`, `r[${i}]`)};`;
  const body = Array.from({ length: UNROLL }, (_, k) => step(`i + ${k}`)).join(" ");
  return `${op}(o, l, r) { const n = o.length; let i = 0; for (; i + ${UNROLL} <= n; i += ${UNROLL}) { ${body} } for (; i < n; i++) ${step("i")} },`;
}

const tables = TYPES.map(
  (type) =>
    `${type}Array: {\n${Object.entries(expressions(type))
      .map(([op, e]) => loop(op, e))
      .join("\n")}\n},`,
);
const folder = new URL("../lib/reduce/generated/", import.meta.url);
mkdirSync(folder, { recursive: true });
writeFileSync(
  new URL("loops.ts", folder),
  `// @ts-nocheck\nexport const LOOPS: Record<string, Record<string, (o: any, l: any, r: any) => void>> = {\n${tables.join("\n")}\n};\n`,
);
