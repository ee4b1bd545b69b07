import { datatype } from "../../datatypes";
import { reduceLocal } from "./reduce-local";

test("reduceLocal combines two values as a reduction would", () => {
  const [left, right] = [Int8Array.of(100, 2), Int8Array.of(100, 5)];
  expect(reduceLocal(left, right, "sum")).toEqual(Int8Array.of(-56, 7));
  expect(reduceLocal(2n ** 64n, 2n, "prod")).toBe(2n ** 65n);
  expect(reduceLocal({ value: 1, index: 4 }, { value: 1, index: 2 }, "minloc")).toEqual({
    value: 1,
    index: 2,
  });
  expect(reduceLocal(left, right, (a, b) => a.fill(b[1]))).toEqual(Int8Array.of(5, 5));
  expect([...left, ...right]).toEqual([100, 2, 100, 5]);
});

test("`into` may be an operand, overlap one, or be a view", () => {
  const pair = Float32Array.of(3, 4);
  expect(reduceLocal(Float32Array.of(1, 2), pair, "prod", { into: pair, complex: true })).toBe(pair);
  expect([...pair]).toEqual([-5, 10]);
  const array = Int32Array.of(1, 2, 3, 4);
  reduceLocal(array.subarray(0, 3), Int32Array.of(10, 10, 10), "sum", { into: array.subarray(1) });
  expect([...array]).toEqual([1, 11, 12, 13]);
  const ends = datatype.vector({ count: 2, stride: 3 }).over(array);
  expect([...reduceLocal(ends, Int32Array.of(5, 5), "max", { into: ends })]).toEqual([5, 11, 12, 13]);
});

test.each([
  [new Int8Array(1), new Int8Array(2), "sum", {}, "COUNT"],
  [new Int8Array(1), new Uint8Array(1), "sum", {}, "TYPE"],
  [new Int8Array(1), 1, "sum", {}, "TYPE"],
  [new Int8Array(1), new Int8Array(1), "replace", {}, "OP"],
  [new Int8Array(2), new Int8Array(2), "sum", { into: new Int8Array(1) }, "TRUNCATE"],
  [1, 1, "sum", { exact: true }, "ARG"],
])("%p and %p by %s with %j is MPI_ERR_%s", (left, right, op, options, code) => {
  expect(() => reduceLocal(left, right, op, options)).toThrow(new RegExp(`^MPI_ERR_${code}:`));
});
