// The OSU method: warm up, then take the median of several batches, each timed by its slowest rank.

const WARM_UP_SECONDS = 0.6;
/** V8 optimizes a path only after some thousands of runs, so the warm-up goes on for these, within a limit. */
const WARM_UP_REPETITIONS = 8000;
const LONGEST_WARM_UP_SECONDS = 3;
const BATCH_SECONDS = 0.04;
const BATCHES = 9;

/** `timeBatch` runs so many repetitions and gives the slowest rank's seconds, the same on every rank. */
export async function secondsEach(timeBatch: (repetitions: number) => Promise<number>): Promise<number> {
  let repetitions = 1;
  const isWarm = (seconds: number, done: number): boolean =>
    seconds >= (done < WARM_UP_REPETITIONS ? LONGEST_WARM_UP_SECONDS : WARM_UP_SECONDS);
  for (let spent = 0, done = 0; !isWarm(spent, done);) {
    const seconds = await timeBatch(repetitions);
    spent += seconds;
    done += repetitions;
    if (seconds < BATCH_SECONDS) repetitions *= 2;
  }
  const times: number[] = [];
  while (times.length < BATCHES) times.push((await timeBatch(repetitions)) / repetitions);
  return times.sort((a, b) => a - b)[BATCHES >> 1]!;
}
