// `helm test` beside a program: a job of two ranks of its own, through the release's coordinator and windows.
const { spawn } = require("node:child_process");
const { equal } = require("node:assert/strict");

async function rank(world) {
  equal(await world.allreduce(world.rank + 1, "sum"), 3);
  if (process.env.SHARDS === "0") return world.rank === 0 && console.log("allreduce on 2 ranks gave 3");
  const window = await world.createWindow(new Int32Array(1));
  await window.fence();
  await window.put(Int32Array.of(world.rank + 1), { target: 1 - world.rank });
  await window.fence();
  equal(window.local[0], 2 - world.rank);
  await window.free();
  if (world.rank === 0) console.log("allreduce on 2 ranks gave 3, and a put arrived");
}

// The first process starts the second, with this same script.
if (process.env.RANKWIRE_JOB === undefined) {
  Object.assign(process.env, { RANKWIRE_JOB: `helm-test-${Date.now()}`, RANKWIRE_SIZE: "2" });
  spawn(process.execPath, process.execArgv, { stdio: "inherit" });
}
require("/app").run(rank);
