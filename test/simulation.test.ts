import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { resolvePlatform } from "../simulator/platform/platform";
import { readPlatformFile } from "../simulator/platform/platform-file";
import { withCollector } from "./support/collector";
import { slowTest } from "./support/depth";
import { program, rankwire, ROOT, scratchFolder } from "./support/launch";

async function sim(source, ...flags) {
  const cwd = scratchFolder({ "program.ts": source });
  return { cwd, ...(await rankwire(["sim", ...flags, "program.ts", "word"], { cwd })) };
}

test("each rank has its own module state, may join late, and may exit after finalize", async () => {
  const source = `
    import { readFile } from "node:fs/promises";
    import { run } from "rankwire";
    let count = 0;
    void readFile(process.argv[1]).then(async () => {
      const total = await run((world) => world.allreduce(++count, "sum"));
      console.log(total, process.argv[2]);
      process.exit(0);
    });`;
  const { code, stdout, stderr } = await sim(source, "-n", "3");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "3 word\n".repeat(3) });
  expect(stderr).toMatch(/^Predicted time: .* on 3 ranks/);
});

test("a dependency that uses the library gets the simulated one", async () => {
  const cwd = scratchFolder({
    "program.ts": `
      import { MpiError } from "rankwire";
      import { solve, errorClass } from "solver";
      console.log(await solve(), errorClass === MpiError);`,
    "node_modules/solver/index.js": `
      const { run, MpiError } = require("rankwire");
      module.exports = { solve: () => run((world) => world.allreduce(1, "sum")), errorClass: MpiError };`,
  });
  symlinkSync(ROOT, join(cwd, "node_modules/rankwire"));
  const outcome = await rankwire(["sim", "-n", "3", "program.ts"], { cwd });
  expect(outcome).toMatchObject({ code: 0, stdout: "3 true\n".repeat(3) });
});

test("--seeds prints the seed of a planted race", async () => {
  const racy = program(`
    if (world.rank > 0) return world.send(0, { dest: 0 });
    if ((await world.recv()).source !== 1) throw new Error("overtaken");
    await world.recv();`);
  const { code, stderr } = await sim(racy, "-n", "3", "--seeds", "50");
  expect(code).toBe(1);
  expect(stderr).toMatch(/rank 0 failed\nError: overtaken\n.*program\.ts:3/);
  const [, seed] = /seed ([1-9]\d*) fails/.exec(stderr);
  expect((await sim(racy, "-n", "3", "--seed", seed)).stderr).toContain(`seed ${seed} fails`);
});

test("a stray rejection is its rank's failure", async () => {
  const source = program(
    `if (world.rank === 1) void Promise.reject(new Error("stray")); await world.barrier();`,
  );
  expect(await sim(source, "-n", "2")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/rank 1 failed\n.*stray/),
  });
});

test("with --fault-tolerant, survivors of a kill shrink and go on", async () => {
  const source = program(`
    await world.compute({ seconds: 1 });
    await world.barrier().catch(() => world.revoke());
    console.log(await (await world.shrink()).allreduce(world.rank, "sum"));`);
  const { code, stdout } = await sim(source, "-n", "4", "--fault-tolerant", "--kill", "2@0.5s");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "4\n".repeat(3) });
});

test("a sweep gives each size's time, and a page that needs no other file", async () => {
  const source = program(`console.log("noise"); await world.compute({ flops: 8e9 / world.size });`);
  const { cwd, stdout } = await sim(source, "-n", "1,2,8", "--speed", "2Gf", "--json", "--html", "s.html");
  expect(JSON.parse(stdout).runs.map(({ size, seconds }) => [size, seconds])).toEqual([
    [1, 4],
    [2, 2],
    [8, 0.5],
  ]);
  const page = readFileSync(join(cwd, "s.html"), "utf8");
  expect(page).toContain("<td>8<td>500 ms<td>8.00<td>100.0%");
  expect(page).not.toMatch(/src=|href=/);
});

test("replay takes a platform from a file and flags, and draws a timeline", async () => {
  const cwd = scratchFolder({
    "<t>": "0 send 1 0 100\n1 recv 0 0 100",
    p: '{"latency": 9, "bandwidth": 50}',
  });
  const flags = ["--platform", "p", "--latency", "1s", "--os", "0:4:0", "--json", "--html", "t.html"];
  expect(JSON.parse((await rankwire(["replay", ...flags, "<t>"], { cwd })).stdout).seconds).toBe(7);
  const page = readFileSync(join(cwd, "t.html"), "utf8");
  expect(page).not.toContain("<t>");
  expect(JSON.parse(/application\/json">(.*?)<\/script>/.exec(page)[1]).spans).toHaveLength(2);
});

slowTest("calibrate writes a platform that can be read", async () => {
  const cwd = scratchFolder();
  expect(await rankwire(["calibrate", "--out", "p.json"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  const platform = resolvePlatform(readPlatformFile(join(cwd, "p.json")));
  expect(platform.os).toHaveLength(2);
  expect(platform.asyncSmallThresh).toBe(2 ** 20 + 1);
});

test.each([
  ["abort", 7, "if (world.rank === 1) await world.abort(7); await world.barrier();", []],
  ["process.exit", 5, "if (world.rank === 1) process.exit(5); await world.barrier();", []],
  ["a caught process.exit", 5, "try { process.exit(5); } catch {} await world.barrier();", []],
  ["a kill", 137, "await world.compute({ seconds: 1 }); await world.barrier();", ["--kill", "1@1ms"]],
])("after %s it exits with %d, as run does", async (_, code, body, flags) => {
  expect(await sim(program(body), "-n", "2", ...flags)).toMatchObject({ code });
});

test("a rank's first process.exit is the one that counts", async () => {
  const source = `
    import { run } from "rankwire";
    run((world) => world.barrier()).then(() => process.exit(0)).catch(() => process.exit(1));`;
  expect(await sim(source, "-n", "2")).toMatchObject({ code: 0 });
});

test("a seed under which the program sets process.exitCode fails", async () => {
  const racy = program(`
    if (world.rank > 0) return world.send(0, { dest: 0 });
    if ((await world.recv()).source !== 1) process.exitCode = 4;
    await world.recv();`);
  expect(await sim(racy, "-n", "3", "--seeds", "50")).toMatchObject({
    code: 4,
    stdout: "",
    stderr: expect.stringMatching(/seed [1-9]\d* fails/),
  });
});

test("abort after finalize still gives its code", async () => {
  const source = `
    import { finalize, init } from "rankwire";
    const world = await init();
    await finalize();
    await world.abort(9);`;
  expect(await sim(source, "-n", "1")).toMatchObject({ code: 9 });
});

test.each([
  ["finished", "", 0],
  ["failed", "await world.abort(3);", 3],
])("the spans of a job that has %s are one trace, in virtual time", (outcome, ending, code) =>
  withCollector(async ({ env, spans, named }) => {
    const source = program(`
      if (world.rank === 1) return void (await world.recv());
      await world.compute({ seconds: 3600 });
      await world.ssend(new Uint8Array(1000), { dest: 1 });
      ${ending}`);
    const cwd = scratchFolder({ "program.ts": source });
    const flags = ["-n", "2", "--trace", "--latency", "2s", "--bandwidth", "1kB/s"];
    expect(await rankwire(["sim", ...flags, "program.ts"], { cwd, env })).toMatchObject({ code });
    expect(new Set(spans().map(({ traceId }) => traceId)).size).toBe(1);
    const [send] = named("ssend");
    expect(send.ms).toBeCloseTo(3000, 1);
    expect(named("recv")).toMatchObject([
      { ms: expect.closeTo(3_603_000, 1), links: [{ spanId: send.spanId }] },
    ]);
    expect(named(`job ${outcome}`)).toMatchObject([{ ms: expect.closeTo(3_603_000, 1) }]);
  }),
);

test("init and finalize act on each simulated rank's own world", async () => {
  const source = `
    import { finalize, init } from "rankwire";
    const world = await init();
    console.log(world === (await init()), await world.allreduce(1, "sum"));
    await finalize();`;
  expect(await sim(source, "-n", "2")).toMatchObject({ code: 0, stdout: "true 2\n".repeat(2) });
});
