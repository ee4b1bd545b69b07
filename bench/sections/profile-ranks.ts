// A million calls on two ranks, with nothing between them: the most that a profile can cost.
import { run } from "rankwire";

await run(async (world) => {
  for (let step = 0; step < 500_000; step++) await world.allreduce(step, "sum");
});
