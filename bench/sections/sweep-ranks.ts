// Prints the milliseconds of the first sweep over trivial items, and the median of nine later ones.
import { parallelMap, run } from "rankwire";

const count = Number(process.argv[2]);

await run(async (world) => {
  const items = Array.from({ length: count }, (_, item) => item);
  const times: number[] = [];
  while (times.length < 10) {
    await world.barrier();
    const startMs = performance.now();
    let total = 0;
    for await (const { value } of parallelMap(world, items, (item) => 2 * item)) total += value;
    times.push(performance.now() - startMs);
    if (world.rank === 0 && total !== count * (count - 1)) throw new Error(`the total is ${total}`);
  }
  const [first, ...later] = times;
  if (world.rank === 0) console.log(JSON.stringify([first, later.sort((a, b) => a - b)[4]]));
});
