import fc from "fast-check";

/** A finite value as a multiple of 2^-1074, by doubling until it is an integer. */
function unitsOf(value) {
  let shift = 1074;
  for (; !Number.isInteger(value); shift--) value *= 2;
  return BigInt(value) << BigInt(shift);
}

/** IEEE 754 rounding of the true sum, in integers. */
export function modelSum(values) {
  const odd = values.filter((value) => !Number.isFinite(value));
  if (odd.length > 0) return odd.reduce((a, b) => a + b);
  if (values.every((value) => Object.is(value, -0))) return -0;
  const total = values.reduce((sum, value) => sum + unitsOf(value), 0n);
  const magnitude = total < 0n ? -total : total;
  const dropped = BigInt(Math.max(magnitude.toString(2).length - 53, 0));
  let kept = magnitude >> dropped;
  const twiceRest = (magnitude - (kept << dropped)) * 2n;
  if (twiceRest > 1n << dropped || (twiceRest === 1n << dropped && kept % 2n === 1n)) kept++;
  const bits = (dropped << 52n) + kept;
  const rounded = bits >= 0x7ffn << 52n ? Infinity : new Float64Array(BigUint64Array.of(bits).buffer)[0];
  return total < 0n ? -rounded : rounded;
}

/** Values near one magnitude, so that they cancel and tie, among arbitrary ones. */
export const addends = fc.integer({ min: -1074, max: 900 }).chain((exponent) => {
  const significand = fc.oneof(fc.integer({ min: -3, max: 3 }), fc.maxSafeInteger());
  const near = fc.tuple(significand, fc.nat(70)).map(([m, shift]) => m * 2 ** (exponent + shift));
  return fc.array(fc.oneof({ arbitrary: near, weight: 9 }, fc.double()), { minLength: 1, maxLength: 12 });
});
