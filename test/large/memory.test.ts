import { join } from "node:path";
import { program, runJob, scratchFolder } from "../support/launch";

jest.setTimeout(900_000);

/** Preloaded into every process: on SIGUSR2 it prints its live memory. */
const PROBE = `
  require("node:v8").setFlagsFromString("--expose-gc");
  const collect = require("node:vm").runInNewContext("gc");
  if (require("node:worker_threads").isMainThread) process.on("SIGUSR2", () => {
    collect();
    collect();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    console.log(process.pid, heapUsed + arrayBuffers);
  });`;

// The launcher's process holds the coordinator and the window service.
const BODY = `
  const peer = 1 - world.rank;
  const counter = await world.allocateWindow(Int32Array, 1);
  const batch = (count, call) => Promise.all(Array.from({ length: count }, (_, index) => call(index)));
  for (let round = 1; round <= 1100; round++) {
    await batch(500, (index) => world.sendrecv(index, { dest: peer, source: peer, sendTag: 500 * round + index }));
    await batch(500, async () => (await world.dup()).free());
    await counter.fence();
    await batch(500, () => counter.fetchAndOp(1, "sum", { target: peer }));
    await counter.fence();
    await counter.withLock(0, () => world.self.allreduce(1, "sum"));
    if (round !== 100 && round !== 1100) continue;
    await world.barrier();
    if (world.rank === 0) process.kill(process.ppid, "SIGUSR2");
    process.kill(process.pid, "SIGUSR2");
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  await counter.free();`;

test("a million messages, context requests and window operations leave all three services' memory flat", async () => {
  const probe = join(scratchFolder({ "probe.cjs": PROBE }), "probe.cjs");
  const { stdout, stderr, code } = await runJob(2, program(BODY), {
    env: { NODE_OPTIONS: `--require ${probe}` },
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  const growth = new Map();
  for (const [pid, bytes] of stdout
    .trim()
    .split("\n")
    .map((line) => line.split(" "))) {
    growth.set(pid, Number(bytes) - (growth.get(pid) ?? 0));
  }
  expect(growth.size).toBe(3);
  // Keeping as little as one pointer for each operation would be 4 MB in a rank.
  for (const bytes of growth.values()) expect(bytes).toBeLessThan(2e6);
});
