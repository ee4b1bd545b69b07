// Prints the mean microseconds of a job's first allreduces, of the next ones, and of those after V8 has settled.
import { run } from "rankwire";

await run(async (world) => {
  const [data, into] = [Float64Array.of(1), new Float64Array(1)];
  const time = async (calls: number): Promise<number> => {
    const start = world.wtime();
    for (let count = 0; count < calls; count++) await world.allreduce(data, "sum", { into });
    return ((world.wtime() - start) / calls) * 1e6;
  };
  const [first, next] = [await time(1000), await time(9000)];
  await time(30_000);
  const steady = await time(20_000);
  if (world.rank === 0) console.log(JSON.stringify([first, next, steady]));
});
