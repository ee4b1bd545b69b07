// `helm test` beside a program: a job of two ranks of its own, through the release's coordinator and windows.
const { equal } = require("node:assert/strict");
const { init } = require("/app");

Object.assign(process.env, { RANKWIRE_JOB: `helm-test-${Date.now()}`, RANKWIRE_SIZE: "2" });

async function rank() {
  const world = await init();
  equal(await world.allreduce(world.rank + 1, "sum"), 3);
  const window = await world.createWindow(new Int32Array(1));
  await window.fence();
  await window.put(Int32Array.of(world.rank + 1), { target: 1 - world.rank });
  await window.fence();
  equal(window.local[0], 2 - world.rank);
  await window.free();
  await world.finalize();
}

Promise.all([rank(), rank()]).then(() => console.log("allreduce on 2 ranks gave 3, and a put arrived"));
