// Prints how often Redis has run each command for one fence, from its own statistics. The argument is its port.
import { execFileSync } from "node:child_process";
import { run } from "rankwire";

const FENCES = 200;

function redis(...command: string[]): string {
  return execFileSync("redis-cli", ["-p", process.argv[2]!, ...command], { encoding: "utf8" });
}

await run(async (world) => {
  await using win = await world.createWindow(new Float64Array(1));
  await win.fence();
  if (world.rank === 0) redis("CONFIG", "RESETSTAT");
  await world.barrier();
  for (let count = 0; count < FENCES; count++) {
    await win.accumulate(Float64Array.of(1), "sum", { target: (world.rank + 1) % world.size });
    await win.fence();
  }
  await world.barrier();
  if (world.rank === 0) {
    const stats = [...redis("INFO", "commandstats").matchAll(/^cmdstat_(\w+):calls=(\d+)/gm)];
    console.log(JSON.stringify(stats.map(([, name, calls]) => [name, Number(calls) / FENCES])));
  }
  await world.barrier();
});
