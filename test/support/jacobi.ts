/** What examples/regrow.ts must find in the middle of its rod, by a serial loop. */
export function middleAfter(sweeps: number): number {
  let u = new Array(66).fill(0);
  for (let sweep = 0; sweep < sweeps; sweep++)
    u = u.map((_, i) => (i === 0 || i === 65 ? 0 : (u[i - 1] + u[i + 1] + 65 ** -2) / 2));
  return u[33];
}
