// The ranks of the section on exact sums. Each figure is the median time of one call, after as many to warm up.
import { run } from "rankwire";
import { seededRandom } from "../../lib/random.js";

function plainSum(values: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i]!;
  return sum;
}

await run(async (world) => {
  const random = seededRandom(world.rank + 1);
  const valuesOf = (length: number): Float64Array => Float64Array.from({ length }, () => 2 * random() - 1);
  const measure = async (
    name: string,
    calls: number,
    call: (exact: boolean) => Promise<unknown>,
  ): Promise<void> => {
    for (const exact of [false, true]) {
      const seconds = new Float64Array(2 * calls);
      for (const index of seconds.keys()) {
        const began = world.wtime();
        await call(exact);
        seconds[index] = world.wtime() - began;
      }
      const microseconds = seconds.slice(calls).sort()[calls >> 1]! * 1e6;
      if (world.rank === 0)
        console.log(JSON.stringify({ case: exact ? `exact ${name}` : name, microseconds }));
    }
  };

  await measure("allreduce, a number", 2000, (exact) => world.allreduce(0.1, "sum", { exact }));
  for (const [length, calls] of [
    [1000, 200],
    [100_000, 15],
  ] as const) {
    const [values, into] = [valuesOf(length), valuesOf(length)];
    await measure(`allreduce, ${length.toLocaleString("en")} elements`, calls, (exact) =>
      world.allreduce(values, "sum", { exact, into }),
    );
  }
  const share = valuesOf(1e6);
  await measure("total, 1,000,000 elements a rank", 15, (exact) =>
    exact ? world.exactSum(share) : world.allreduce(plainSum(share), "sum"),
  );
});
