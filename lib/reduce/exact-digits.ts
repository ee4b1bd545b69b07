// Float64 values as exact fixed-point numbers. Digit k counts units of 2^(32k - 1074). Digits are signed integers
// held in float64s, whose 21 spare bits let 2^21 of them be added, in any order, before a carry is needed.

const BASE = 2 ** 32;

/** The largest float64 ends in digit 65, and two more take the carries of any sum. */
export const DIGITS = 68;

const UNITS = Float64Array.from({ length: DIGITS }, (_, k) => 2 ** (32 * k - 1074));

/** Each value as its low word and then its high word. */
export function wordsOf(values: Float64Array): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
}

/** The bit at which a finite value's significand starts. It touches the digit of that bit and two more. */
export function lowestBitOf(highWord: number): number {
  return Math.max((highWord >>> 20) & 0x7ff, 1) - 1;
}

/** Adds the finite value with these words to a number whose digit 0 is, or would be, at `origin`. */
export function deposit(digits: Float64Array, origin: number, lowWord: number, highWord: number): void {
  const bit = lowestBitOf(highWord);
  const top = (highWord & 0xfffff) | ((highWord & 0x7ff00000) === 0 ? 0 : 0x100000);
  const sign = (highWord >> 31) | 1;
  const at = origin + (bit >> 5);
  const shift = bit & 31;
  // Two shifts, because a shift by 32 is a shift by 0.
  digits[at]! += ((lowWord << shift) >>> 0) * sign;
  digits[at + 1]! += ((((lowWord >>> 1) >>> (31 - shift)) | (top << shift)) >>> 0) * sign;
  digits[at + 2]! += ((top >>> 1) >>> (31 - shift)) * sign;
}

/** Brings the first `count` digits into [0, 2^32), but for the last, which keeps the sign. */
export function carry(digits: Float64Array, count: number): void {
  for (let k = 0; k < count - 1; k++) {
    const over = Math.floor(digits[k]! / BASE);
    digits[k]! -= over * BASE;
    digits[k + 1]! += over;
  }
}

/**
 * The float64 nearest to a number, ties to even. `digits` holds `count` of its digits from digit `first` on, of
 * which the last is left free for carries. It is overwritten.
 */
export function roundDigits(digits: Float64Array, first: number, count: number): number {
  carry(digits, count);
  const sign = digits[count - 1]! < 0 ? -1 : 1;
  if (sign < 0) {
    for (let k = 0; k < count; k++) digits[k] = -digits[k]!;
    carry(digits, count);
  }
  let top = count - 1;
  while (top >= 0 && digits[top] === 0) top--;
  if (top < 0) return 0;
  const second = top >= 1 ? digits[top - 1]! : 0;
  let third = top >= 2 ? digits[top - 2]! : 0;
  // The rest lies far below the rounding point, where it can only break a tie.
  let rest = top - 3;
  while (rest >= 0 && digits[rest] === 0) rest--;
  if (rest >= 0) third += 0.5;
  // Both halves are exact, so their sum is the only rounding. A subnormal result has no bits to lose.
  const upper = digits[top]! + (second >>> 16) / 2 ** 16;
  const lower = ((second & 0xffff) + third / BASE) / BASE;
  return sign * (upper + lower) * UNITS[first + top]!;
}
