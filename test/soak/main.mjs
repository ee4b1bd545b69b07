// Kills, stops and cuts off ranks and services at seeded moments. Every run must end with the right answer or a
// cause that names the victim, and leave no process. It needs redis-server.
//
//   npm run soak -- [--runs 500] [--seed 1] [--parallel 4] [--lease-seconds 3] [--verbose]
import { parseArgs } from "node:util";
import { missingAddresses } from "./cluster.mjs";
import { describePlan, planOf } from "./plan.mjs";
import { runTrial } from "./trial.mjs";

const number = (fallback) => ({ type: "string", default: String(fallback) });
const { values } = parseArgs({
  options: {
    runs: number(500),
    seed: number(1),
    parallel: number(4),
    "lease-seconds": number(3),
    verbose: { type: "boolean" },
  },
});
const [runs, firstSeed, parallel, leaseSeconds] = ["runs", "seed", "parallel", "lease-seconds"].map(
  (name) => {
    if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
    console.error(`--${name} must be a whole number from 1, not ${JSON.stringify(values[name])}`);
    return process.exit(2);
  },
);

const missing = await missingAddresses();
for (const host of missing)
  console.error(`The soak cannot listen on ${host}. On macOS, run: sudo ifconfig lo0 alias ${host}`);
if (missing.length > 0) process.exit(2);

// An exit, unlike a signal, ends the processes of the runs under way, even those that are stopped.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
process.setMaxListeners(0);

const tally = { "right answer": 0, "named cause": 0, problems: 0 };
let nextSeed = firstSeed;

async function work() {
  while (nextSeed < firstSeed + runs) {
    const plan = planOf(nextSeed++);
    const { outcome, problem, log } = await runTrial(plan, leaseSeconds);
    tally[outcome ?? "problems"]++;
    if (problem) console.log(`${describePlan(plan)}: PROBLEM: ${problem}\n${log}`);
    else if (values.verbose) console.log(`${describePlan(plan)}: ${outcome}`);
  }
}

await Promise.all(Array.from({ length: parallel }, work));
console.log(
  `${runs} runs from seed ${firstSeed}: ${tally["right answer"]} ended with the right answer, ` +
    `${tally["named cause"]} with a named cause, ${tally.problems} otherwise`,
);
process.exitCode = tally.problems > 0 ? 1 : 0;
