// What each rank of `rankwire bench` runs. Its arguments are cases, and --json.
import { run } from "rankwire";
import { caseName, caseTitle, parseCase, STANDARD_CASES } from "./cases";
import { secondsEach } from "./method";
import { prepare } from "./workloads";

void run(async (world) => {
  const args = process.argv.slice(2);
  const named = args.filter((arg) => arg !== "--json");
  const cases = (named.length > 0 ? named : STANDARD_CASES).map(parseCase);
  for (const benchCase of cases) {
    const { once, operations = 1, end } = await prepare(world, benchCase);
    const seconds = await secondsEach(async (repetitions) => {
      await world.barrier();
      const start = world.wtime();
      for (let count = 0; count < repetitions; count++) await once();
      return world.allreduce(world.wtime() - start, "max");
    });
    await end?.();
    const microseconds = (seconds / operations) * 1e6;
    if (world.rank !== 0) continue;
    if (args.includes("--json")) console.log(JSON.stringify({ case: caseName(benchCase), microseconds }));
    else console.log(`${caseTitle(benchCase).padEnd(48)}${microseconds.toFixed(1).padStart(12)} µs`);
  }
});
