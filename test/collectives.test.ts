import { readFileSync } from "node:fs";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { program, rankwire, ROOT, runJob, scratchFolder } from "./support/launch";

slowTest(
  "every algorithm agrees with the serial model on real processes, with messages of several chunks",
  async () => {
    const model = JSON.stringify(join(ROOT, "test", "support", "collectives.ts"));
    const source = `import { ARRAY_CASES, eligible, PLACEMENTS } from ${model};
    ${program(`
      let turn = 0;
      for (const [collective, runCase] of Object.entries(ARRAY_CASES)) {
        for (const algorithm of eligible(world, collective)) {
          for (const length of [0, 1, 3001]) {
            const what = \`\${collective} by \${algorithm}, length \${length}\`;
            const [root, placement] = [++turn % 4, PLACEMENTS[(turn >> 2) % 3]];
            await runCase(world, { what, algorithm, Type: Float64Array, length, root, placement, equal: turn % 5 === 0 });
          }
        }
      }
      for (const algorithm of eligible(world, "barrier")) await world.barrier({ algorithm });
      await world.barrier();
      console.log(world.lastAlgorithm);`)}`;
    const flags = [
      "--nodes",
      "a,b",
      "--eager-bytes",
      "4KiB",
      "--chunk-bytes",
      "4KiB",
      "--segment-bytes",
      "8KiB",
    ];
    expect(await runJob(4, source, { flags })).toMatchObject({
      stderr: "",
      code: 0,
      stdout: "hierarchical\n".repeat(4),
    });
  },
);

slowTest("tune shows progress and writes a file whose rules run follows", async () => {
  const cwd = scratchFolder();
  const tuned = await rankwire(
    "tune -n 2 --collectives allreduce --max-bytes 256 --sample-time 1ms".split(" "),
    { cwd },
  );
  expect(tuned).toMatchObject({
    code: 0,
    stdout: "",
    stderr: expect.stringMatching(/^\[1\/2\] allreduce 8 B.*\n\[2\/2\]/),
  });
  const path = join(cwd, "rankwire-tuning.json");
  const [{ algorithm }] = JSON.parse(readFileSync(path, "utf8")).rules.allreduce;
  const { stderr } = await runJob(2, program(`await world.allreduce(1, "sum");`), {
    flags: ["--tuning", path, "--verbose-algorithms"],
  });
  expect(stderr).toContain(
    `allreduce of 8 B on world runs by ${algorithm}: the tuning file picks it for 2 ranks`,
  );
});

slowTest("a tuning file for another number of ranks gets one warning", async () => {
  const text = JSON.stringify({ version: 1, rules: { barrier: [{ ranks: 4, algorithm: "tree" }] } });
  const flags = ["--tuning", join(scratchFolder({ "t.json": text }), "t.json")];
  const { stderr } = await runJob(2, program(`await world.barrier(); await world.allgather(1);`), { flags });
  expect(stderr).toMatch(/^rankwire: warning.*no rule for 2 ranks on 1 node.*\n$/);
});

test("a malformed tuning file gets one message, and no rank runs", async () => {
  const path = join(scratchFolder({ "t.json": '{\n"version": 1\n"rules": {}\n}' }), "t.json");
  const { code, stdout, stderr } = await runJob(3, program(`console.log("ran");`), {
    flags: ["--tuning", path],
  });
  expect([code, stdout, stderr]).toEqual([
    1,
    "",
    expect.stringMatching(/^rankwire: the tuning file .*line 3: not JSON.*\n$/),
  ]);
});

test("rankwire algorithms lists a collective's algorithms, and refuses an unknown one", async () => {
  const { stdout } = await rankwire(["algorithms", "exscan"]);
  expect(stdout).toMatch(/^scan, exscan\n {2}recursive-doubling \* .*\n {2}pipelined-chain /);
  expect(await rankwire(["algorithms", "sum"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"sum" is no collective'),
  });
});

// From the first detach on, V8 checks for it in every typed-array loop, and the program's own computing slows.
test.each([[[]], [["--ranks-per-process", "2"]]])(
  "large transfers detach no buffer, with flags %j",
  async (flags) => {
    const source = `import { setFlagsFromString } from "node:v8";
    setFlagsFromString("--trace-protector-invalidation");
    ${program(`
      const data = await world.allreduce(new Float32Array(2 ** 22), "sum");
      const window = await world.createWindow(data);
      await window.fence();
      await window.put(data, { target: (world.rank + 1) % world.size });
      await window.fence();
      await window.free();
      if (world.rank === 0) {
        console.log("by the program:");
        structuredClone(data, { transfer: [data.buffer] });
      }`)}`;
    const { code, stdout } = await runJob(4, source, { flags });
    expect(code).toBe(0);
    expect(stdout.match(/by the program|ArrayBufferDetaching/g)).toEqual([
      "by the program",
      "ArrayBufferDetaching",
    ]);
  },
);

test("all ranks follow the rules for a crowded host, though only one of them sees few cores", async () => {
  const source = `import os from "node:os";
    os.availableParallelism = () => (process.env.RANKWIRE_RANK === "0" ? 1 : 64);
    ${program(`console.log(world.explainAlgorithm("allreduce", { bytes: 8 }).reason);`)}`;
  const { lines } = await runJob(3, source);
  expect(lines).toEqual(Array(3).fill("the table for more ranks than cores picks it for 3 ranks"));
});
