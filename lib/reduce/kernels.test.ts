import fc from "fast-check";
import { NATIVE_TYPES } from "../../test/support/element-types";
import { bytesOf, elementTypeNamed } from "../element-types";
import { ELEMENTWISE_OPS } from "./operator-names";
import { kernelFor } from "./operators";
import { simdKernel } from "./simd";

const isFloat = (type) => type.name.startsWith("Float");

/** Integers are computed exactly, and then cut to the type's width. */
function model(op, type, a, b) {
  const [x, y] = isFloat(type) ? [a, b] : [BigInt(a), BigInt(b)];
  const [p, q] = [Number(a) !== 0, Number(b) !== 0];
  const exact = {
    sum: () => x + y,
    prod: () => x * y,
    min: () => (isFloat(type) ? Math.min(x, y) : x < y ? x : y),
    max: () => (isFloat(type) ? Math.max(x, y) : x > y ? x : y),
    land: () => +(p && q),
    lor: () => +(p || q),
    lxor: () => +(p !== q),
    band: () => x & y,
    bor: () => x | y,
    bxor: () => x ^ y,
  }[op]();
  if (isFloat(type)) return exact;
  const wrapped = BigInt.asUintN(8 * type.bytes, BigInt(exact));
  return type.bytes === 8 ? wrapped : Number(wrapped);
}

/** Every pair of the type's extreme values and some random ones. */
function operands(type) {
  const half = 1n << BigInt(8 * type.bytes - 1);
  const integers = [
    0n,
    1n,
    2n,
    half - 1n,
    half,
    2n * half - 1n,
    ...fc.sample(fc.bigInt(0n, 2n * half - 1n), { seed: 1, numRuns: 7, unbiased: true }),
  ];
  const floats = [0, -0, 1, -1.5, 0.1, 1e-45, 5e-324, 3e38, -1e308, Infinity, -Infinity, NaN, 1 / 3];
  const values = isFloat(type) ? floats : type.bytes === 8 ? integers : integers.map(Number);
  return [values.flatMap((a) => values.map(() => a)), values.flatMap(() => values)].map((list) =>
    type.Array.from(list),
  );
}

/** `pattern` again and again, in an array that does not start its buffer. */
function tiled(type, pattern, length) {
  const array = new type.Array(length + 1).subarray(1);
  for (let at = 0; at < length; at += pattern.length) array.set(pattern.subarray(0, length - at), at);
  return array;
}

const hex = (array) => Buffer.from(bytesOf(array)).toString("hex");
const withOneNaN = (type, array) => (isFloat(type) ? array.map((x) => (Number.isNaN(x) ? NaN : x)) : array);

describe.each(NATIVE_TYPES)("$name", (type) => {
  const [lefts, rights] = operands(type);
  const ops = ELEMENTWISE_OPS.filter((op) => !isFloat(type) || !op.startsWith("b"));

  test.each(ops)("%s follows the model in loops and in SIMD, in place too", (op) => {
    const expected = type.Array.from(lefts, (a, i) => model(op, type, a, rights[i]));
    for (const length of [0, 1, lefts.length, 513, 16384 / type.bytes + 171]) {
      const want = hex(withOneNaN(type, tiled(type, expected, length)));
      for (const place of [0, 1, 2]) {
        const arrays = [rights, lefts, rights].map((pattern) => tiled(type, pattern, length + 3));
        const before = arrays.map(hex);
        const out = arrays[place].subarray(0, length);
        kernelFor(op, type)(out, arrays[1], arrays[2]);
        expect(hex(withOneNaN(type, out))).toBe(want);
        const untouched = (text, i) => (i === place ? text.slice(want.length) : text);
        expect(arrays.map(hex).map(untouched)).toEqual(before.map(untouched));
      }
    }
  });
});

const QUIET_NANS = { 2: "007e", 4: "0000c07f", 8: "000000000000f87f" };

test.each(NATIVE_TYPES.filter(isFloat))("min and max of NaNs give one NaN in a $name", (type) => {
  for (const op of ["min", "max"]) {
    for (const length of [9, 1000]) {
      const [odd, ones, out] = [0, 1, 0].map((value) => new type.Array(length).fill(value));
      bytesOf(odd).fill(0xff);
      for (const [left, right] of [
        [odd, ones],
        [ones, odd],
        [odd, odd],
      ]) {
        kernelFor(op, type)(out, left, right);
        expect(hex(out)).toBe(QUIET_NANS[type.bytes].repeat(length));
      }
    }
  }
});

test("replace takes the right operand and noop the left", () => {
  const [out, left, right] = [new Int16Array(2), Int16Array.of(1, 2, 3), Int16Array.of(4, 5, 6)];
  kernelFor("replace", elementTypeNamed("Int16Array"))(out, left, right);
  expect([...out]).toEqual([4, 5]);
  kernelFor("noop", elementTypeNamed("Int16Array"))(out, left, right);
  expect([...out]).toEqual([1, 2]);
});

test.each([
  ["band", /"band" does not apply to Float64Array: .*integers/],
  ["minloc", /\{ value, index \}/],
  ["add", /"add" is not an operator: use one of "sum"/],
  ["constructor", /is not an operator/],
  [undefined, /undefined is not an operator/],
])("%s on floats is refused with advice", (op, message) => {
  expect(() => kernelFor(op, elementTypeNamed("Float64Array"))).toThrow(
    expect.objectContaining({ code: "MPI_ERR_OP", message: expect.stringMatching(message) }),
  );
});

test("long arrays are reduced where there is no WebAssembly", () => {
  const missing = jest.replaceProperty(globalThis, "WebAssembly", undefined);
  jest.isolateModules(() => {
    const out = new Int32Array(5000).fill(3);
    jest.requireActual("./kernels").kernelFor("prod", elementTypeNamed("Int32Array"))(out, out, out);
    expect(out.every((value) => value === 9)).toBe(true);
  });
  missing.restore();
});

test("the SIMD module loads, so that the fallback hides no fault in it", () => {
  expect(simdKernel("sum", "Int32Array")).toBeDefined();
});
