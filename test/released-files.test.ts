// The files in released/ were written by version 0.1.0, and are never written again: every later version opens them.
import { join } from "node:path";
import { simulate } from "rankwire";
import { program, rankwire, runJob } from "./support/launch";

const released = (name) => join(__dirname, "released", name);

test("a checkpoint restores, with its state", async () => {
  const { results } = await simulate({ size: 2 }, async (world) => {
    const window = await world.createWindow(new Float64Array(3));
    const restored = { state: await window.restore(released("checkpoint")), part: [...window.local] };
    await window.free();
    return restored;
  });
  const state = {
    step: 7n,
    when: new Date(0),
    tags: new Map([["a", [1, "é", null]]]),
    rows: [
      { x: 1, y: -0 },
      { x: 2.5, y: 3 },
    ],
    field: Int16Array.of(-1, 2),
  };
  expect(results).toEqual([0, 1].map((rank) => ({ state, part: [rank, 0.5, -1e300] })));
});

test("a checkpoint of two ranks restores on three", async () => {
  const { results } = await simulate({ size: 3 }, async (world) => {
    await using window = await world.createWindow(new Float64Array(2));
    await window.restore(released("checkpoint"), { redistribute: true });
    return [...window.local];
  });
  expect(results.flat()).toEqual([0, 0.5, -1e300, 1, 0.5, -1e300]);
});

test("a tuning file chooses the algorithms", async () => {
  const source = program(
    `for (const length of [1, 8192]) await world.allreduce(new Float64Array(length), "sum");`,
  );
  const flags = ["--tuning", released("tuning.json"), "--verbose-algorithms"];
  const { code, stderr } = await runJob(2, source, { flags });
  expect(code).toBe(0);
  expect(stderr).toContain("of 8 B on world runs by recursive-doubling: the tuning file picks it");
  expect(stderr).toContain("of 64 KiB on world runs by tree: the tuning file picks it");
});

test("a recorded trace replays on a calibrated platform, in the time that 0.1.0 predicted", async () => {
  const trace = [0, 1].map((rank) => released(`trace/rank-${rank}.txt`));
  const { stdout, stderr } = await rankwire([
    "replay",
    "--json",
    "--platform",
    released("platform.json"),
    ...trace,
  ]);
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ size: 2, actions: 36, seconds: expect.closeTo(0.021572187, 8) });
});
