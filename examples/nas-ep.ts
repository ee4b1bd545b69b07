// The kernel EP of the NAS Parallel Benchmarks: sums of Gaussian pairs from one random sequence. Each rank jumps
// to its own block of the sequence, and the exact total gives the same digits on any number of ranks.
//
//   rankwire run -n 4 nas-ep.ts [S|W]
import { blockRange, run } from "rankwire";

const CLASSES = new Map([
  ["S", { pairs: 2 ** 24, sums: [-3247.83465203474, -6958.407078382297] }],
  ["W", { pairs: 2 ** 25, sums: [-2863.319731645753, -6320.053679109499] }],
]);
const TOLERANCE = 1e-8;
const MULTIPLIER = 1220703125;
const SEED = 271828183;
const BATCH_PAIRS = 2 ** 16;

/** a · b mod 2^46, in halves of 23 bits so that no product is rounded. */
function times(a: number, b: number): number {
  const half = 2 ** 23;
  const aHigh = Math.floor(a / half);
  const bHigh = Math.floor(b / half);
  const aLow = a - aHigh * half;
  const bLow = b - bHigh * half;
  const cross = aHigh * bLow + aLow * bHigh;
  const product = (cross - Math.floor(cross / half) * half) * half + aLow * bLow;
  return product - Math.floor(product / 2 ** 46) * 2 ** 46;
}

function stateAfter(draws: number): number {
  let state = SEED;
  for (let power = MULTIPLIER; draws > 0; draws = Math.floor(draws / 2), power = times(power, power))
    if (draws % 2 === 1) state = times(state, power);
  return state;
}

function sumBatch(batch: number): { x: number; y: number } {
  let state = stateAfter(2 * batch * BATCH_PAIRS);
  let x = 0;
  let y = 0;
  for (let pair = 0; pair < BATCH_PAIRS; pair++) {
    const u = (state = times(state, MULTIPLIER)) / 2 ** 45 - 1;
    const v = (state = times(state, MULTIPLIER)) / 2 ** 45 - 1;
    const t = u * u + v * v;
    if (t > 1) continue;
    const scale = Math.sqrt((-2 * Math.log(t)) / t);
    x += u * scale;
    y += v * scale;
  }
  return { x, y };
}

await run(async (world) => {
  const name = (process.argv[2] ?? "S").toUpperCase();
  const problem = CLASSES.get(name);
  if (problem === undefined) throw `the class must be S or W, not "${process.argv[2]!}"`;

  const began = world.wtime();
  const { start, end } = blockRange(problem.pairs / BATCH_PAIRS, world);
  const batches = Array.from({ length: end - start }, (_, index) => sumBatch(start + index));
  const sums = await Promise.all([
    world.exactSum(Float64Array.from(batches, ({ x }) => x)),
    world.exactSum(Float64Array.from(batches, ({ y }) => y)),
  ]);
  if (world.rank > 0) return;
  console.log(`class ${name}: Σx = ${sums[0]}, Σy = ${sums[1]}`);
  if (!sums.every((sum, axis) => Math.abs(sum / problem.sums[axis]! - 1) <= TOLERANCE))
    throw new Error(`the published sums are ${problem.sums.join(" and ")}`);
  console.log(`matches the published sums, in ${(world.wtime() - began).toFixed(2)} s`);
});
