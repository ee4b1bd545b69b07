import fc from "fast-check";
import { checkScalar, combineScalars } from "./operators";

const at = (value, index) => ({ value, index });

test.each([
  ["sum", 0.5, 2, 2.5],
  ["sum", 2n ** 64n, 1n, 18446744073709551617n],
  ["prod", 2n ** 40n, -(2n ** 40n), -(2n ** 80n)],
  ["prod", 3, -2, -6],
  ["min", 0, -0, -0],
  ["max", 0, -0, 0],
  ["min", NaN, 1, NaN],
  ["max", NaN, 1, NaN],
  ["min", 0n, 2n ** 64n - 1n, 0n],
  ["max", 0n, 2n ** 64n - 1n, 2n ** 64n - 1n],
  ["land", true, false, false],
  ["land", 2, 4, 1],
  ["lor", 0n, -7n, 1n],
  ["lor", -0, 0, 0],
  ["lxor", true, true, false],
  ["lxor", NaN, 0, 1],
  ["bor", 2 ** 40, 1, 2 ** 40 + 1],
  ["band", -1, 2 ** 52, 2 ** 52],
  ["bxor", 2 ** 31, 1, 2 ** 31 + 1],
  ["bxor", 2n ** 70n + 1n, 1n, 2n ** 70n],
  ["minloc", at(1, 5), at(2, 0), at(1, 5)],
  ["maxloc", at(1n, 5), at(2n, 7), at(2n, 7)],
  ["maxloc", at(2, 5), at(2, 3), at(2, 3)],
  ["minloc", at(-0, 5), at(0, 3), at(0, 3)],
  ["minloc", at(NaN, 5), at(-Infinity, 3), at(NaN, 5)],
])("%s of %p and %p is %p in either order", (op, left, right, result) => {
  expect(combineScalars(op, left, right)).toEqual(result);
  expect(combineScalars(op, right, left)).toEqual(result);
});

test("minloc and maxloc are associative and commutative", () => {
  const pair = fc.record({ value: fc.constantFrom(NaN, -0, 0, 1, -1), index: fc.nat(2) });
  const property = fc.property(fc.constantFrom("minloc", "maxloc"), pair, pair, pair, (op, a, b, c) => {
    const combine = (left, right) => combineScalars(op, left, right);
    expect(combine(combine(a, b), c)).toEqual(combine(combine(c, b), a));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("minloc takes arrays element by element, and leaves them untouched", () => {
  const make = () => at(Float64Array.of(1, 5, 3), Buffer.from([4, 4, 4]));
  const left = make();
  const result = combineScalars("minloc", left, at(Float64Array.of(2, 4, 3), Buffer.from([1, 1, 1])));
  expect(result).toEqual(at(Float64Array.of(1, 4, 3), Buffer.from([4, 1, 1])));
  expect(left).toEqual(make());
});

test.each([
  ["sum", "1", /^MPI_ERR_OP.*not "1"/],
  ["sum", true, /^MPI_ERR_OP.*not true/],
  ["sum", [1], /^MPI_ERR_OP.*Float64Array.from/],
  ["band", 1.5, /^MPI_ERR_OP.*integers/],
  ["bor", 2 ** 53, /^MPI_ERR_OP.*bigint/],
  ["replace", 1, /^MPI_ERR_OP.*windows only/],
  ["minloc", null, /^MPI_ERR_OP.*not null/],
  ["minloc", { value: 1 }, /^MPI_ERR_OP.*index: undefined/],
  ["maxloc", at(new Int8Array(2), new Int8Array(3)), /^MPI_ERR_COUNT.*2 values and 3 indices/],
])("%s refuses %p", (op, value, message) => {
  expect(() => checkScalar(op, value)).toThrow(message);
});

test.each([
  ["sum", 1, 1n],
  ["land", true, 1],
  ["minloc", at(1, 0), at(1n, 0)],
  ["minloc", at(new Int8Array(1), new Int8Array(1)), at(new Int8Array(2), new Int8Array(2))],
])("%s of unlike kinds is a disagreement between ranks", (op, left, right) => {
  expect(() => combineScalars(op, left, right)).toThrow(/^MPI_ERR_NOT_SAME/);
});
