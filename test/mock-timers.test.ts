import { ROOT, scratchFolder, startProcess } from "./support/launch";

test("a simulation, and a job of one rank, run under the mock timers of node:test", async () => {
  const cwd = scratchFolder({
    "ranks.test.cjs": `
      const assert = require("node:assert");
      const { readFile } = require("node:fs/promises");
      const { test } = require("node:test");
      const { parallelMap, run, simulate } = require(${JSON.stringify(ROOT)});
      async function program(world) {
        await readFile(__filename);
        await world.iprobe();
        const squares = [];
        for await (const { value } of parallelMap(world, [1, 2, 3], (x) => x * x)) squares.push(value);
        return world.allreduce(squares.reduce((sum, x) => sum + x, 0), "sum");
      }
      test("ranks", async (t) => {
        t.mock.timers.enable();
        assert.deepEqual((await simulate({ size: 2 }, program)).results, [14, 14]);
        await assert.rejects(simulate({ size: 2 }, (world) => world.recv()), /deadlock/);
        assert.equal(await run(program), 14);
      });`,
  });
  const args = ["--test-reporter=tap", "ranks.test.cjs"];
  const { code, stdout } = await startProcess(process.execPath, args, { cwd }).finished;
  expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringContaining("# pass 1") });
});
