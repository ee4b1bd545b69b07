// launch and createPool, from the built package, whose launcher is a file of dist/.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { simulate } from "rankwire";
import { byDepth, slowTest } from "./support/depth";
import { eventually, isAlive, program, ROOT, runJob, scratchFolder, startProcess } from "./support/launch";

const LIBRARY = join(ROOT, "dist/rankwire.js");
const { createPool, launch } = jest.requireActual(LIBRARY);

const JOB = `import { existsSync, writeFileSync } from "node:fs";
import { run } from "rankwire";
let calls = 0;
await run(async (world, input) => {
  calls++;
  if (ArrayBuffer.isView(input)) return input.map((value) => value + world.rank);
  const isLast = world.rank === world.size - 1;
  if (input.deed === "stray" && isLast) return world.send("stray", { dest: 0 });
  if (input.deed === "stray") return;
  if (input.deed === "probe") return world.barrier().then(() => world.iprobe());
  if (input.deed === "deadlock") return isLast ? world.recv({ source: 0 }) : undefined;
  if (input.deed === "function") return () => 1;
  if (input.deed === "throw") {
    const [copy, win] = [await world.dup(), await world.allocateWindow(Float64Array, 1000)];
    if (isLast) throw new RangeError("bad input");
    await Promise.all([copy.barrier(), win.fence()]);
  }
  if (input.deed === "die" && isLast) process.kill(process.pid, "SIGKILL");
  if (input.deed === "wait" || input.deed === "spin") writeFileSync(input.mark, String(process.pid));
  if (input.deed === "wait") await world.recv();
  if (input.deed === "spin") for (;;);
  return { sum: await world.allreduce(input.x, "sum"), calls, pid: process.pid, args: process.argv.slice(2) };
});`;
const folder = scratchFolder({ "job.ts": JOB, "broken.ts": "const = 1;", "plain.ts": "" });
const job = join(folder, "job.ts");
const QUICK = { size: 2, watchSeconds: 0.05, env: { NODE_EXTRA_CA_CERTS: undefined } };
const messageOf = (call) =>
  call.then(
    () => "no failure",
    (error) => error.message ?? error,
  );

let marks = 0;
async function markedBy(start) {
  const mark = join(folder, `mark-${marks++}`);
  const started = start(mark);
  const pid = await eventually(() => existsSync(mark) && Number(readFileSync(mark, "utf8")));
  return { started, pid };
}

describe("launch", () => {
  test("gives each rank the input, and resolves with their results in order", async () => {
    const { results } = await launch(job, { ...QUICK, size: 3, input: { x: 2 }, args: ["--size", "a b"] });
    expect(results).toMatchObject(Array(3).fill({ sum: 6, args: ["--size", "a b"] }));
    expect(results.filter(({ pid }) => isAlive(pid))).toEqual([]);
  });

  test("passes large typed arrays both ways, also on threads", async () => {
    const input = new Int32Array(byDepth({ quick: 2 ** 20, full: 2 ** 24 })).map((_, at) => at);
    const { results } = await launch(job, { ...QUICK, ranksPerProcess: 2, input });
    expect(
      results.map(
        (array, rank) => array.length === input.length && array.every((value, at) => value === at + rank),
      ),
    ).toEqual([true, true]);
  });

  test.each([
    [
      "a throw",
      job,
      { input: { deed: "throw" } },
      /^MPI_ERR_PROC_FAILED: rank 1 failed\nRangeError: bad input\n.*job.ts:15/,
    ],
    [
      "a result that cannot be sent",
      job,
      { input: { deed: "function" } },
      /rank \d failed\n.*result cannot be sent/,
    ],
    ["a compile error", join(folder, "broken.ts"), {}, /^MPI_ERR_BAD_FILE: the program does not compile/],
    ["a misspelt switch", job, { faultTolerent: false }, /^MPI_ERR_ARG: `faultTolerent` is not an option/],
    ["an unknown option", job, { eagerByte: 1 }, /^MPI_ERR_ARG: unknown option '--eager-byte=1'/],
    ["a missing folder", job, { cwd: join(folder, "absent") }, /^MPI_ERR_ARG: `cwd` must be a folder/],
    ["a wrong size", job, { size: 0 }, /^MPI_ERR_ARG: `size` must be/],
  ])("rejects with the cause of %s", async (_, file, options, cause) => {
    expect(await messageOf(launch(file, { ...QUICK, ...options }))).toMatch(cause);
  });

  test("a signal ends ranks that spin, and rejects with its reason", async () => {
    const stop = new AbortController();
    const { started, pid } = await markedBy((mark) =>
      launch(job, { ...QUICK, size: 1, input: { deed: "spin", mark }, signal: stop.signal }),
    );
    stop.abort("enough");
    expect([await messageOf(started), isAlive(pid)]).toEqual(["enough", false]);
  });
});

describe("a pool", () => {
  let pool;
  beforeAll(
    async () => (pool = await createPool(job, { ...QUICK, maxQueuedCalls: 200, windowMemoryBytes: 50_000 })),
  );
  afterAll(() => pool.close());
  const ask = async (x = 1) => (await pool.run({ x })).results[0];

  test("runs calls in order on the same ranks, and refuses one too many", async () => {
    const { pid, calls } = await ask();
    const queued = Array.from({ length: 200 }, (_, x) => ask(x));
    expect(await messageOf(ask())).toMatch(/^MPI_ERR_NO_MEM: 200 calls wait already/);
    expect(await Promise.all(queued)).toMatchObject(
      queued.map((_, x) => ({ sum: 2 * x, pid, calls: calls + 1 + x })),
    );
  });

  test("a throw or an abort rejects that call alone, frees its windows, and keeps the ranks", async () => {
    const { pid } = await ask();
    for (let round = 0; round < 5; round++)
      expect(await messageOf(pool.run({ deed: "throw" }))).toBe(
        "MPI_ERR_PROC_FAILED: rank 1 failed: bad input",
      );
    const stop = new AbortController();
    const { started } = await markedBy((mark) =>
      messageOf(pool.run({ deed: "wait", mark }, { signal: stop.signal })),
    );
    const [waiting, next] = [messageOf(pool.run({ deed: "die" }, { signal: stop.signal })), ask(3)];
    stop.abort("enough");
    expect(await Promise.all([started, waiting, next])).toMatchObject(["enough", "enough", { sum: 6, pid }]);
  });

  test("no message of one call reaches the next", async () => {
    await pool.run({ deed: "stray" });
    expect((await pool.run({ deed: "probe" })).results).toEqual([undefined, undefined]);
  });

  test.each([
    ["die", /^MPI_ERR_PROC_FAILED: rank 1 was killed by SIGKILL/],
    ["deadlock", /deadlock.*\n(.*\n)*.*rank 1: recv\(source 0, tag any\) on world, at \S*job.ts/],
  ])("after a call that is to %s, the next gets new ranks", async (deed, cause) => {
    const [failure, next] = await Promise.all([messageOf(pool.run({ deed, x: 1 })), ask(4)]);
    expect([failure, next]).toMatchObject([expect.stringMatching(cause), { sum: 8, calls: 1 }]);
  });

  slowTest("ranks that spin past an abort, or die between calls, are replaced", async () => {
    const stop = new AbortController();
    const { started, pid } = await markedBy((mark) =>
      messageOf(pool.run({ deed: "spin", mark }, { signal: stop.signal })),
    );
    stop.abort("enough");
    const [reason, next] = await Promise.all([started, ask()]);
    expect([reason, next.calls]).toEqual(["enough", 1]);
    process.kill(next.pid, "SIGKILL");
    await eventually(() => !isAlive(pid) && !isAlive(next.pid));
    await new Promise((wake) => setTimeout(wake, 50));
    expect(await ask()).toMatchObject({ sum: 2, calls: 1 });
  });
});

test("a pool whose program never calls run is refused, and a closed one takes no call", async () => {
  expect(await messageOf(createPool(join(folder, "plain.ts"), QUICK))).toMatch("must call run()");
  const pool = await createPool(job, { ...QUICK, size: 1 });
  const [{ results }] = await Promise.all([pool.run({ x: 1 }), pool[Symbol.asyncDispose]()]);
  expect([isAlive(results[0].pid), await messageOf(pool.run({ x: 1 }))]).toEqual([
    false,
    expect.stringMatching("is closed"),
  ]);
});

slowTest.each([
  ["ends with its pool open", ""],
  [
    "is killed during a call",
    `pool.run({ deed: "spin", mark: "mark" }); setTimeout(() => process.kill(process.pid, "SIGKILL"), 200);`,
  ],
])("no rank outlives an application that %s, and its signals stay its own", async (_, ending) => {
  const source = `require(${JSON.stringify(LIBRARY)}).createPool("job.ts", { size: 2 }).then(async (pool) => {
    const { results } = await pool.run({ x: 1 });
    console.log(JSON.stringify([process.eventNames().filter((name) => /^SIG/.test(String(name))), ...results.map(({ pid }) => pid)]));
    ${ending} })`;
  const { stdout, stderr } = await startProcess(process.execPath, ["-e", source], { cwd: folder }).finished;
  const [signals, ...pids] = JSON.parse(stdout);
  expect({ signals, stderr }).toEqual({ signals: [], stderr: "" });
  await eventually(() => !pids.some(isAlive));
});

test("simulate gives each rank its own copy of the input", async () => {
  const { results } = await simulate({ size: 3, input: { list: [1] } }, (world, { list }) =>
    list.push(world.rank),
  );
  expect(results).toEqual([2, 2, 2]);
});

slowTest("ranks that wait for a server's next request are not told that it is late", async () => {
  const source = (open) =>
    program(`const server = (await import("node:net")).createServer();
      if (world.rank === 0) { ${open}; await new Promise((wake) => setTimeout(wake, 1500)); server.close(); }
      await world.barrier();`);
  const flags = ["--watch-seconds=0.05", "--wait-warning-seconds=0.7"];
  expect((await runJob(2, source(""), { flags })).stderr).toMatch("rank 0 is late");
  expect((await runJob(2, source(`server.listen(0, "127.0.0.1")`), { flags })).stderr).toBe("");
});

slowTest("the example's server draws the set, and refuses a wrong width", async () => {
  const server = startProcess(process.execPath, ["examples/server/main.mjs", "0"]);
  const [[url]] = await server.waitFor(/http:\S+/);
  const image = Buffer.from(await (await fetch(`${url}/?width=12`)).arrayBuffer());
  const [head, pixels] = [image.subarray(0, -144).toString(), image.subarray(-144)];
  // The origin is in the set, and the corner escapes.
  expect([head, pixels[6 * 12 + 9], pixels[0] > 0]).toEqual(["P5 12 12 255\n", 0, true]);
  expect((await fetch(`${url}/?width=x`)).status).toBe(400);
  // This path is no URL by itself.
  expect((await fetch(`${url}//?width=1`)).status).toBe(200);
  server.child.kill();
  await server.finished;
});
