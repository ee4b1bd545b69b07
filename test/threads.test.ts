import { join } from "node:path";
import { slowTest } from "./support/depth";
import { isAlive, program, rankwire, runJob, scratchFolder, startJob, startRankwire } from "./support/launch";
import { runThreadMatrix } from "./support/thread-matrix";

const threads = (count, ...flags) => ({ flags: ["--ranks-per-process", String(count), ...flags] });
const TINY = "--eager-bytes 16 --buffered-bytes 48 --chunk-bytes 24 --receive-budget-bytes 12000".split(" ");

// test/large/threads.test.ts runs the whole of it.
slowTest.each([
  { layout: "one node", ranksPerProcess: 4, sizes: [3, 4] },
  { layout: "one node", ranksPerProcess: 2, sizes: [5] },
  { layout: "interleaved", ranksPerProcess: 2, sizes: [4] },
])("a slice of the collectives' matrix agrees with the serial model: %j", async (plan) => {
  expect(await runThreadMatrix({ ...plan, seed: plan.sizes[0], share: 0.25 })).toBeGreaterThan(100);
});

describe.each([
  ["threads", 3, 3],
  ["threads and processes", 5, 2],
])("on %s", (_, size, perProcess) => {
  slowTest(
    "messages of every regime keep their order and their bytes, also when credit runs out",
    async () => {
      const source = `import assert from "node:assert/strict"; ${program(`
      const ranks = [...Array(world.size).keys()];
      const message = (source, index) => Uint8Array.from({ length: index % 90 }, (_, at) => source + index + at);
      const sends = ranks.flatMap((dest) => Array.from({ length: 120 }, (_, index) => {
        const data = index % 2 ? world.allocateShared(Uint8Array, index % 90) : new Uint8Array(index % 90);
        data.set(message(world.rank, index));
        return world[index % 7 ? "send" : "ssend"](data, { dest, tag: index === 119 ? 1 : 0 }).then(() => data.fill(0));
      }));
      for (const source of ranks) {
        assert.deepEqual((await world.recv({ source, tag: 1 })).data, message(source, 119));
        for (let index = 0; index < 119; index++) assert.deepEqual((await world.recv({ source })).data, message(source, index));
      }
      await Promise.all(sends);`)}`;
      expect(await runJob(size, source, threads(perProcess, ...TINY))).toMatchObject({ stderr: "", code: 0 });
    },
  );
});

slowTest(
  "large messages and windows work, shared arrays are collected, and timers run in an endless ping-pong",
  async () => {
    const source = `import assert from "node:assert/strict"; ${program(`
    const other = 1 - world.rank;
    const counting = Float64Array.from({ length: 500_001 }, (_, at) => at);
    for (const data of [counting, world.allocateShared(Float64Array, 500_001)]) {
      data.set(counting);
      assert.deepEqual(await world.allreduce(data, "sum"), counting.map((value) => 2 * value));
    }
    const window = await world.createWindow(new Int32Array(1));
    await window.fence();
    await window.put(Int32Array.of(world.rank + 5), { target: other });
    await window.fence();
    assert.equal(window.local[0], other + 5);
    await window.free();

    const into = new Float64Array(2 ** 20);
    const before = process.memoryUsage.rss();
    for (let round = 0; round < 80; round++) {
      if (world.rank === 0) {
        const data = world.allocateShared(Float64Array, into.length);
        for (let at = 0; at < data.length; at += 512) data[at] = round;
        await world.send(data, { dest: 1 });
      } else assert.equal((await world.recv({ into })).data.at(-512), round);
      assert.ok(process.memoryUsage.rss() - before < 50 * into.byteLength);
    }

    let rang = 0;
    setTimeout(() => (rang = 1), 20);
    while ((await world.allreduce(rang, "min")) === 0);
    console.log(world.allocateShared(Int8Array, 1).buffer.constructor.name);`)}`;
    expect(await runJob(2, source, threads(2, "--chunk-bytes", "2MiB"))).toMatchObject({
      stderr: "",
      code: 0,
      stdout: "SharedArrayBuffer\n".repeat(2),
    });
  },
);

test("each rank has its own lines and tag, rank 0 alone has the input, and nothing is lost at exit", async () => {
  const source = `${program(`
    let bytes = 0;
    for await (const chunk of process.stdin) bytes += chunk.length;
    process.stdout.write("read ");
    console.log((await world.allgather(process.pid)).filter((pid) => pid === process.pid).length, bytes);`)}
    process.stderr.write("x".repeat(1e6));
    process.exit(0);`;
  const input = new Uint8Array(3e6);
  const { code, lines, stderr } = await runJob(3, source, { ...threads(2, "--tag-output"), input });
  expect({ code, lines }).toEqual({ code: 0, lines: ["[0] read 2 3000000", "[1] read 2 0", "[2] read 1 0"] });
  expect(stderr.length).toBe(3 * (1e6 + "[0] \n".length));
});

test.each([
  ["exits", "process.exit(3)", 3, /^rankwire: rank 1 exited with code 3\n$/],
  ["throws", `throw new Error("boom")`, 1, /^rankwire: rank 1 failed\nError: boom\n.*program\.ts:1:/],
  ["kills itself", `process.kill(process.pid, "SIGKILL")`, 137, /^rankwire: rank 1 was killed by SIGKILL/],
])("a rank that %s ends the job, while one thread waits and one spins", async (_, deed, code, message) => {
  const source = program(`await world.barrier(); if (world.rank === 1) { await world.recv(); ${deed}; }
    if (world.rank === 2) { await world.send(0, { dest: 1 }); for (;;); }
    await world.recv();`);
  const finished = await runJob(3, source, threads(3));
  expect(finished).toMatchObject({ code, stderr: expect.stringMatching(message) });
});

slowTest("a process that is killed is reported with all of its ranks", async () => {
  const source = program(`await world.barrier(); if (world.rank === 0) console.log("pid", process.pid);
    await new Promise(() => setInterval(() => {}, 1000));`);
  const job = startJob(3, source, threads(2));
  const [[, pid]] = await job.waitFor(/pid (\d+)/);
  process.kill(Number(pid), "SIGKILL");
  expect(await job.finished).toMatchObject({
    code: 137,
    stderr: expect.stringMatching(/^rankwire: the process of ranks 0\D+1 was killed by SIGKILL/),
  });
});

test("a signal runs each rank's handler once, and ends a rank that has none", async () => {
  const source = program(`
    if (world.rank > 0) process.on("SIGINT", () => { console.log("handled"); process.exit(); });
    await world.barrier();
    console.log("pid", process.pid);
    if (world.rank === 0) for (;;);
    await new Promise(() => setInterval(() => {}, 1000));`);
  const job = startJob(3, source, threads(3, "--grace-seconds", "60"));
  const [[, pid]] = await job.waitFor(/pid (\d+)/, 3);
  job.child.kill("SIGINT");
  const { code, stdout } = await job.finished;
  expect([code, stdout.match(/handled/g)?.length, isAlive(Number(pid))]).toEqual([130, 2, false]);
});

slowTest("a deadlock among threads is reported with its cycle", async () => {
  const { code, stderr } = await runJob(
    2,
    program(`await world.recv({ source: 1 - world.rank });`),
    threads(2),
  );
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/cycle: rank 0 → rank 1 → rank 0[^]*program\.ts:1/),
  ]);
});

test("in a fault-tolerant job, the other threads of a dead rank's process go on", async () => {
  const source = program(`
    if (world.rank === 1) process.exit(9);
    await world.barrier().catch(() => {});
    console.log(await (await world.shrink()).allreduce(world.rank, "sum"));`);
  expect(await runJob(3, source, threads(3, "--fault-tolerant"))).toMatchObject({
    code: 0,
    stdout: "2\n2\n",
  });
});

test("the pod of index i runs the ranks from i × K, with whole lines and the first failure's code", async () => {
  const env = { RANKWIRE_TOKEN: "a-secret", RANKWIRE_RANKS_PER_PROCESS: "2", RANKWIRE_SIZE: "3" };
  const coordinator = startRankwire(["coordinator", "--listen", "127.0.0.1:0"], { env });
  const [[, address]] = await coordinator.waitFor(/listening on (\S+)/);
  const source = program(`
    process.stdout.write(world.rank + " of ");
    process.stdout.write(String(await world.allreduce(1, "sum")));
    if (world.rank === 1) process.exitCode = 4;`);
  const file = join(scratchFolder({ "program.ts": source }), "program.ts");
  const pod = (index) =>
    rankwire(["rank", "--coordinator", address, file], { env: { ...env, JOB_COMPLETION_INDEX: index } });
  expect(await Promise.all(["0", "1"].map(pod))).toMatchObject([
    { code: 4, stderr: "", lines: ["0 of 3", "1 of 3"] },
    { code: 0, stderr: "", lines: ["2 of 3"] },
  ]);
});

test("a process cannot span nodes", async () => {
  const { code, stderr } = await runJob(4, "", threads(2, "--nodes", "a,b"));
  expect([code, stderr]).toEqual([2, expect.stringContaining("ranks 0 and 1 share a process")]);
});
