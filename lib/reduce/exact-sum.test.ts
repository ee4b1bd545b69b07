import fc from "fast-check";
import { addends, modelSum } from "../../test/support/rational-sum";
import { elementTypeOf } from "../element-types";
import {
  addToExactSum,
  createExactSum,
  exactSpans,
  roundExactDigits,
  roundExactSum,
  toExactDigits,
} from "./exact-sum";
import { kernelFor } from "./operators";

const { MAX_VALUE, MIN_VALUE } = Number;

function merged(op, arrays) {
  const out = arrays[0].slice();
  for (const array of arrays.slice(1)) kernelFor(op, elementTypeOf(out))(out, array, out);
  return out;
}

function total(parts) {
  const sums = parts.map((part) => {
    const sum = createExactSum();
    addToExactSum(sum, Float64Array.from(part));
    return sum;
  });
  return roundExactSum(merged("sum", sums));
}

function elementwise(rows) {
  const ranks = rows.map((row) => Float64Array.from(row));
  const spans = merged("max", ranks.map(exactSpans));
  const digits = merged(
    "sum",
    ranks.map((values) => toExactDigits(values, spans)),
  );
  const out = new Float64Array(ranks[0].length);
  roundExactDigits(out, digits, spans);
  return [...out];
}

test.each([
  [[1e16, 1, -1e16, 1], 2],
  [[1e308, MIN_VALUE, -1e308], MIN_VALUE],
  [[2 ** -1022, -MIN_VALUE], 2.225073858507201e-308],
  [[2 ** 53, 1], 2 ** 53],
  [[2 ** 53, 1, MIN_VALUE], 2 ** 53 + 2],
  [[2 ** 53, 3], 2 ** 53 + 4],
  [[-(2 ** 53), -3, MIN_VALUE], -(2 ** 53) - 2],
  [[MAX_VALUE, MAX_VALUE, -MAX_VALUE], MAX_VALUE],
  [[MAX_VALUE, 2 ** 970], Infinity],
  [[MAX_VALUE, 2 ** 970, -MIN_VALUE], MAX_VALUE],
  [[-MAX_VALUE, -MAX_VALUE], -Infinity],
  [[MAX_VALUE, MAX_VALUE, -Infinity], -Infinity],
  [[Infinity, 1, -Infinity], NaN],
  [[1, NaN], NaN],
  [[-0, -0], -0],
  [[-0, 0], 0],
  [[-1, -0, 1], 0],
])("the sum of %p is %p", (values, sum) => {
  expect(modelSum(values)).toBe(sum);
  expect(total([values])).toBe(sum);
  expect(total([[], ...values.map((value) => [value])])).toBe(sum);
  expect(elementwise(values.map((value) => [value]))).toEqual([sum]);
});

test("every power of two comes back unchanged", () => {
  const powers = [];
  for (let value = MIN_VALUE; value < Infinity; value *= 2) powers.push(value, -value);
  expect(elementwise([powers])).toEqual(powers);
});

test("any split of the values gives the correctly rounded sum", () => {
  const property = fc.property(addends, fc.nat(12), fc.nat(12), (values, cancelled, cut) => {
    const all = [...values, ...values.slice(0, cancelled).map((value) => -value)];
    expect(total([all.slice(cut), all.slice(0, cut)])).toBe(modelSum(all));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("element-wise sums are correctly rounded", () => {
  const property = fc.property(fc.array(addends, { maxLength: 6 }), (columns) => {
    const rows = Array.from({ length: 12 }, (_, rank) => columns.map((column) => column[rank] ?? -0));
    expect(elementwise(rows)).toEqual(columns.map(modelSum));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});

test("more values than the digits' spare bits hold stay exact", () => {
  const count = 2 ** 21 + 2 ** 18 + 1;
  const value = 2 ** 53 - 1;
  const sum = createExactSum();
  addToExactSum(sum, new Float64Array(count).fill(value));
  addToExactSum(sum, Float64Array.of(-count * 2 ** 53));
  expect(roundExactSum(sum)).toBe(-count);
});
