// Sums of float64 values that are correctly rounded, and so have the same bits in any order and any grouping.
// Both forms merge by the ordinary "sum" of Float64Arrays, which is exact on them for up to 2^21 contributions.
import { carry, deposit, DIGITS, lowestBitOf, roundDigits, wordsOf } from "./exact-digits";

/**
 * After the digits comes a plain floating-point sum of what they cannot hold: infinities, NaN, and +0 for each
 * other value but -0. On those values, addition is associative.
 */
const SPECIAL = DIGITS;
const ADDS_BETWEEN_CARRIES = 2 ** 20;

/** A superaccumulator of 552 bytes that holds the empty sum, which is -0, as for `Math.sumPrecise`. */
export function createExactSum(): Float64Array {
  const sum = new Float64Array(DIGITS + 1);
  sum[SPECIAL] = -0;
  return sum;
}

export function addToExactSum(sum: Float64Array, values: Float64Array): void {
  // Merges may have used up the digits' spare bits.
  carry(sum, DIGITS);
  for (let start = 0; start < values.length; start += ADDS_BETWEEN_CARRIES) {
    addBatch(sum, values.subarray(start, start + ADDS_BETWEEN_CARRIES));
    carry(sum, DIGITS);
  }
}

function addBatch(sum: Float64Array, values: Float64Array): void {
  const words = wordsOf(values);
  let special = sum[SPECIAL]!;
  for (let i = 0; i < values.length; i++) {
    const high = words[2 * i + 1]!;
    if ((high & 0x7ff00000) === 0x7ff00000) special += values[i]!;
    else deposit(sum, 0, words[2 * i]!, high);
  }
  sum[SPECIAL] = values.every((value) => Object.is(value, -0)) ? special : special + 0;
}

export function roundExactSum(sum: Float64Array): number {
  const special = sum[SPECIAL]!;
  return Object.is(special, 0) ? roundDigits(sum.slice(), 0, DIGITS) : canonical(special);
}

/** Which NaN a sum gives depends on its order. */
function canonical(value: number): number {
  return Number.isNaN(value) ? NaN : value;
}

// The element-wise form. A superaccumulator for each element would be 69 times the data, so the ranks first agree
// on the digits that each element needs: three or four, when the values are of like size.

/** The span of a value with no digits: it loses every "max". */
const NO_SPAN = -128;
/** All digits but the two for carries. */
const VALUE_DIGITS = DIGITS - 2;

const hasDigits = (value: number): boolean => value !== 0 && Number.isFinite(value);

/** For each value, its first digit negated and one past its last. Merge the ranks' spans with "max". */
export function exactSpans(values: Float64Array): Int8Array {
  const words = wordsOf(values);
  const spans = new Int8Array(2 * values.length).fill(NO_SPAN);
  for (let i = 0; i < values.length; i++) {
    if (!hasDigits(values[i]!)) continue;
    const first = lowestBitOf(words[2 * i + 1]!) >> 5;
    spans[2 * i] = -first;
    spans[2 * i + 1] = first + 3;
  }
  return spans;
}

/** At least 1, because an element's first digit also carries infinities, NaN and -0. */
function widthOf(spans: Int8Array, i: number): number {
  return Math.max(spans[2 * i]! + spans[2 * i + 1]!, 1);
}

/** Spans that hold any values, and so need no agreement. */
export function fullSpans(count: number): Int8Array {
  const spans = new Int8Array(2 * count);
  for (let i = 0; i < count; i++) spans[2 * i + 1] = VALUE_DIGITS;
  return spans;
}

export function countDigits(spans: Int8Array): number {
  let total = 0;
  for (let i = 0; 2 * i < spans.length; i++) total += widthOf(spans, i);
  return total;
}

/** The values as digits within the merged spans. Merge the ranks' digits with "sum". */
export function toExactDigits(
  values: Float64Array,
  spans: Int8Array,
  digits: Float64Array = new Float64Array(countDigits(spans)),
): Float64Array {
  digits.fill(0);
  const words = wordsOf(values);
  for (let i = 0, at = 0; i < values.length; at += widthOf(spans, i++)) {
    if (hasDigits(values[i]!)) deposit(digits, at + spans[2 * i]!, words[2 * i]!, words[2 * i + 1]!);
    else digits[at] = values[i]!;
  }
  return digits;
}

/** Sets each element of `out` to its correctly rounded sum. */
export function roundExactDigits(out: Float64Array, digits: Float64Array, spans: Int8Array): void {
  const scratch = new Float64Array(DIGITS);
  for (let i = 0, at = 0; i < out.length; at += widthOf(spans, i++)) {
    const width = widthOf(spans, i);
    // A digit is -0 only if every value was.
    if (!Number.isFinite(digits[at]) || Object.is(digits[at], -0)) {
      out[i] = canonical(digits[at]!);
      continue;
    }
    for (let k = 0; k < width; k++) scratch[k] = digits[at + k]!;
    scratch[width] = 0;
    out[i] = roundDigits(scratch, -spans[2 * i]!, width + 1);
  }
}
