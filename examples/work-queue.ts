// Counts the primes below a limit. The range is cut into tasks whose cost grows along it, so equal shares would
// leave the first ranks idle. Instead each rank takes the next task from a shared counter when it is free. No
// rank serves the queue: the counter answers while its owner computes.
//
//   rankwire run -n 4 work-queue.ts [--below 10000000] [--tasks 200]
import { parseArgs } from "node:util";
import { run } from "rankwire";

/** The two elements of rank 0's part. */
const NEXT_TASK = 0;
const PRIMES = 1;

function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d{0,12}$/.test(text)) return Number(text);
  throw `${flag} must be a whole number above 0, of up to 13 digits, not "${text}"`;
}

function isPrime(candidate: number): boolean {
  if (candidate % 2 === 0) return candidate === 2;
  for (let divisor = 3; divisor * divisor <= candidate; divisor += 2)
    if (candidate % divisor === 0) return false;
  return candidate > 1;
}

function countPrimes(from: number, to: number): number {
  let count = 0;
  for (let candidate = from; candidate < to; candidate++) if (isPrime(candidate)) count++;
  return count;
}

await run(async (world) => {
  const { values } = parseArgs({
    options: { below: { type: "string", default: "10000000" }, tasks: { type: "string", default: "200" } },
  });
  const below = wholeNumber("--below", values.below);
  const taskSize = Math.ceil(below / wholeNumber("--tasks", values.tasks));

  const queue = await world.createWindow(new Float64Array(world.rank === 0 ? 2 : 0));
  let taken = 0;
  await queue.lockAll();
  for (;;) {
    const from = taskSize * (await queue.fetchAndOp(1, "sum", { target: 0, offset: NEXT_TASK }));
    if (from >= below) break;
    const found = countPrimes(from, Math.min(from + taskSize, below));
    // This rides with the next fetchAndOp, so a task costs one round trip.
    await queue.accumulate(Float64Array.of(found), "sum", { target: 0, offset: PRIMES });
    taken++;
  }
  await queue.unlockAll();
  await queue.fence({ noSucceed: true });

  const shares = await world.gather(taken, { root: 0 });
  if (shares)
    console.log(`${queue.local[PRIMES]!} primes below ${below}; tasks by rank: ${shares.join(", ")}`);
  await queue.free();
});
