// parallelMap on real processes, which can be killed and can spin.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { runJob, scratchFolder } from "./support/launch";

/** `work` is the body of the function of `n`. The call stands on line 5. */
const sweep = (work, options = "{}") => `import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { parallelMap, run } from "rankwire";
const isFirstTime = () => !existsSync("tried") && !writeFileSync("tried", "");
await run(async (world) => { let sum = 0;
  for await (const { value } of parallelMap(world, [0, 1, 2, 3, 4, 5], async (n) => { ${work}; return n; }, ${options})) sum += value;
  if (world.rank === 0) console.log(sum);
});`;
const DIE = `process.kill(process.pid, "SIGKILL")`;
const SPIN_AFTER_AWAIT = "if (n === 0 && isFirstTime()) { await 0; for (;;); }";

test("a killed worker's item is dealt again in a fault-tolerant job, and named in any other", async () => {
  const source = sweep(`if (n === 0 && isFirstTime()) ${DIE}`);
  const tolerant = await runJob(3, source, { flags: ["--fault-tolerant"] });
  expect(tolerant).toMatchObject({ code: 0, stdout: "15\n" });
  expect(tolerant.stderr).toMatch(
    /rank \d died in item 0 of parallelMap at program.ts:5, so it is dealt again/,
  );
  const { code, stderr } = await runJob(3, source);
  expect(stderr).toMatch(
    /rank (\d) failed in item 0 of parallelMap at program.ts:5\n.*rank \1 was killed by SIGKILL/,
  );
  expect(code).toBe(137);
});

slowTest("a worker that spins after an await is put out, or else named when the results are in", async () => {
  const source = sweep(SPIN_AFTER_AWAIT, "{ itemTimeout: 1, retries: 1 }");
  expect(await runJob(3, source, { flags: ["--fault-tolerant"] })).toMatchObject({ code: 0, stdout: "15\n" });
  const { code, stdout, stderr } = await runJob(3, source);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "15\n" });
  expect(stderr).toMatch(/rank \d is stuck in item 0 of parallelMap at program.ts:5/);
});

slowTest("reports of hangs name the item and the program's line", async () => {
  const flags = ["--watch-seconds", "0.05"];
  const { stderr: deadlock } = await runJob(2, sweep("if (n === 0) await world.recv()"), { flags });
  expect(deadlock).toMatch("rank 0: parallelMap at program.ts:5, for item 0, waits for rank 1");
  expect(deadlock).toMatch("rank 1: parallelMap at program.ts:5, in item 0");
  const { stderr: late } = await runJob(2, sweep("for (;;)"), {
    flags: [...flags, "--lease-seconds=4", "--timeout=4"],
  });
  expect(late).toMatch("item() #0 on parallelMap at program.ts:5");
});

test("a sweep whose root is killed resumes from its journal", async () => {
  const cwd = scratchFolder();
  const source = sweep(
    `if (n === 4 && isFirstTime()) ${DIE}; appendFileSync("ran", String(n)); await new Promise((wake) => setTimeout(wake, 20))`,
    `{ journal: "sweep.journal" }`,
  );
  expect((await runJob(1, source, { cwd })).code).toBe(137);
  expect(await runJob(2, source, { cwd })).toMatchObject({ code: 0, stdout: "15\n" });
  expect(readFileSync(join(cwd, "ran"), "utf8")).toBe("012345");
});
