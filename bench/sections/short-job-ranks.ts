// Times the cases that it is given as a short job meets them: V8 has optimized little after so few calls.
import { parseArgs } from "node:util";
import { run } from "rankwire";
import { caseName, parseCase } from "../../cli/bench/cases.js";
import { prepare } from "../../cli/bench/workloads.js";

const WARM_UP = { repetitions: 1000, seconds: 0.6 };
const BATCH = { repetitions: 100, seconds: 0.04 };
const BATCHES = 9;

const { values, positionals } = parseArgs({
  options: { allocate: { type: "boolean" } },
  allowPositionals: true,
});

await run(async (world) => {
  for (const benchCase of positionals.map(parseCase)) {
    const { once, operations = 1, end } = await prepare(world, benchCase, { hasLocal: !values.allocate });
    const timeBatch = async (repetitions: number): Promise<number> => {
      await world.barrier();
      const start = world.wtime();
      for (let count = 0; count < repetitions; count++) await once();
      return world.allreduce(world.wtime() - start, "max");
    };
    let repetitions = 1;
    for (let done = 0, spent = 0; done + repetitions <= WARM_UP.repetitions && spent < WARM_UP.seconds;) {
      const seconds = await timeBatch(repetitions);
      done += repetitions;
      spent += seconds;
      if (seconds < BATCH.seconds) repetitions = Math.min(2 * repetitions, BATCH.repetitions);
    }
    const times: number[] = [];
    while (times.length < BATCHES) times.push((await timeBatch(repetitions)) / repetitions);
    await end?.();
    const microseconds = (times.sort((a, b) => a - b)[BATCHES >> 1]! * 1e6) / operations;
    if (world.rank === 0) console.log(JSON.stringify({ case: caseName(benchCase), microseconds }));
  }
});
