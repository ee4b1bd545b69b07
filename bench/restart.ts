// Prints the seconds from a throw until all ranks have met again, for each of five restarts.
//
//   rankwire run -n 4 --restarts 5 bench/restart.ts
//   rankwire submit -n 4 --restarts 5 bench/restart.ts
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "rankwire";

const RESTARTS = 5;
const attempt = Number(process.env.RANKWIRE_ATTEMPT);
/** The launcher or the supervisor outlives the attempts, so its ID tells this job's file from another's. */
const thrownAtFile = join(tmpdir(), `rankwire-restart-${process.ppid}`);

await run(async (world) => {
  await world.barrier();
  if (world.rank === 0 && attempt > 0) {
    console.log(`restart ${attempt}: ${(Date.now() - Number(readFileSync(thrownAtFile, "utf8"))) / 1000} s`);
    rmSync(thrownAtFile);
  }
  if (world.rank === 0 && attempt < RESTARTS) {
    writeFileSync(thrownAtFile, String(Date.now()));
    throw new Error("on purpose");
  }
  await world.barrier();
});
