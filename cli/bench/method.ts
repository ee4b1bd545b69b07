// The OSU method: warm up, then take the median of several batches, each timed by its slowest rank.

const WARM_UP_SECONDS = 0.6;
const BATCH_SECONDS = 0.04;
const BATCHES = 9;

/** `timeBatch` runs so many repetitions and gives the slowest rank's seconds, the same on every rank. */
export async function secondsEach(timeBatch: (repetitions: number) => Promise<number>): Promise<number> {
  let repetitions = 1;
  for (let spent = 0; spent < WARM_UP_SECONDS;) {
    const seconds = await timeBatch(repetitions);
    spent += seconds;
    if (seconds < BATCH_SECONDS) repetitions *= 2;
  }
  const times: number[] = [];
  while (times.length < BATCHES) times.push((await timeBatch(repetitions)) / repetitions);
  return times.sort((a, b) => a - b)[BATCHES >> 1]!;
}
