import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { resolvePlatform } from "../simulator/platform/platform";
import { readPlatformFile } from "../simulator/platform/platform-file";
import { program, rankwire, ROOT, scratchFolder, startProcess } from "./support/launch";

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

test("calibrate writes a platform that can be read", async () => {
  const cwd = scratchFolder();
  expect(await rankwire(["calibrate", "--out", "p.json"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  const platform = resolvePlatform(readPlatformFile(join(cwd, "p.json")));
  expect(platform.os).toHaveLength(2);
  expect(platform.asyncSmallThresh).toBe(256 * 1024 + 1);
});

test("simulate works in a stock CommonJS jest project, and leaves no handle open", async () => {
  const cwd = scratchFolder({
    "package.json": "{}",
    "sum.test.js": `
      const { simulate } = require("rankwire");
      test("sums", async () => {
        expect((await simulate({ size: 3 }, (world) => world.allreduce(1, "sum"))).results).toEqual([3, 3, 3]);
        await expect(simulate({ size: 2 }, (world) => world.recv())).rejects.toThrow("deadlock");
      });`,
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/rankwire"));
  // Jest leaves an installed package's files alone, and behind a link they do not look installed.
  const args = [
    require.resolve("jest/bin/jest"),
    "--detectOpenHandles",
    "--transformIgnorePatterns",
    "/dist/|/node_modules/",
  ];
  const { code, stderr } = await startProcess(process.execPath, args, { cwd }).finished;
  expect(stderr).toMatch(/1 passed, 1 total/);
  expect(stderr).not.toMatch(/open handle/);
  expect(code).toBe(0);
});

test("init and finalize act on each simulated rank's own world", async () => {
  const source = `
    import { finalize, init } from "rankwire";
    const world = await init();
    console.log(world === (await init()), await world.allreduce(1, "sum"));
    await finalize();`;
  expect(await sim(source, "-n", "2")).toMatchObject({ code: 0, stdout: "true 2\n".repeat(2) });
});
