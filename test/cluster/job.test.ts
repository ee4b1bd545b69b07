// One release with a program, upgraded from program to program.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { program, scratchFolder } from "../support/launch";
import { Release, until } from "./cluster";

const job = new Release("job");

const AWKWARD = `{{ .Values.ranks }} $(RANKWIRE_TOKEN) $$ 'a' "b" \\n <no value> # 数据 שלום 🎲`;

test("program, arguments and environment arrive unchanged, and the Job completes", async () => {
  const text = program(`\r\n\t// ${AWKWARD}  \r\n/*\n---\n*/
    const { readFileSync } = await import("node:fs");
    const { createHash } = await import("node:crypto");
    const all = await world.allgather([world.rank, process.env.JOB_COMPLETION_INDEX, process.env.RANKWIRE_NODE]);
    const digest = createHash("sha256").update(readFileSync(process.argv[1])).digest("hex");
    const { TEXT, COUNT } = process.env;
    if (world.rank === 0) console.log(JSON.stringify({ all, digest, args: process.argv.slice(2), TEXT, COUNT }));`);
  const file = join(scratchFolder({ "program.ts": text }), "program.ts");
  const values = { ranks: 2, args: ["--size", 1e7, "", AWKWARD], env: { TEXT: `${AWKWARD}\n`, COUNT: 1e7 } };
  await job.apply(values, `--set-file=program=${file}`);

  expect(await job.outcome()).toBe("Complete");
  expect(JSON.parse(await job.output())).toEqual({
    all: (await job.get("pods")).map(({ spec }, index) => [index, String(index), spec.nodeName]),
    digest: createHash("sha256").update(text).digest("hex"),
    args: ["--size", "10000000", "", AWKWARD],
    TEXT: `${AWKWARD}\n`,
    COUNT: "10000000",
  });
});

test("helm test runs an allreduce beside a program", async () => {
  expect(await job.test()).toEqual({ code: 0, output: expect.stringContaining("on 2 ranks gave 3") });
});

test("a new program is a new Job, and one that throws fails it with every rank's log kept", async () => {
  const text = program(`console.log("hello from", world.rank);
    await world.barrier();
    if (world.rank === 1) throw new Error("out of luck");
    await world.barrier();`);
  await job.apply({ ranks: 2, program: text });

  expect(await job.outcome()).toBe("Failed");
  await until("the old pods are gone", async () => (await job.get("pods")).length === 2);
  expect(await job.logs()).toMatch(/hello from 0[^]*hello from 1[^]*out of luck\n.*program\.ts:3/);
  expect(await job.logs("coordinator")).toMatch(/rank 1 failed\nError: out of luck/);
});

test("a rank that never yields stops too, when another fails", async () => {
  const text = program(`await world.barrier();
    if (world.rank === 1) throw new Error("out of luck");
    for (;;);`);
  await job.apply({ ranks: 2, program: text, env: { RANKWIRE_LEASE_SECONDS: 60 } });

  expect(await job.outcome()).toBe("Failed");
  expect(await job.logs()).toContain("killed rank 0 at the end of the grace period");
});

test("a rank that fails before it joins stops the others, with its cause", async () => {
  const text = `if (process.env.RANKWIRE_RANK === "1") throw new Error("no input");\n${program("")}`;
  await job.apply({ ranks: 2, program: text, env: { RANKWIRE_JOIN_TIMEOUT_SECONDS: 3600 } });

  expect(await job.outcome()).toBe("Failed");
  expect(await job.logs("coordinator")).toMatch(/rank 1 failed\nError: no input/);
});

test("ranksPerProcess runs several ranks in each pod", async () => {
  const text = program(`const pods = await world.allgather(process.env.RANKWIRE_HOST_NAME);
    if (world.rank === 0) console.log(JSON.stringify(pods));`);
  await job.apply({ ranks: 3, ranksPerProcess: 2, program: text });

  expect(await job.outcome()).toBe("Complete");
  const [first, second] = await job.rankPods();
  expect(JSON.parse(await job.output())).toEqual([first, first, second]);
});

test("a rank that is killed for memory stops all, and the cause names rank and pod", async () => {
  const text = program(`await world.barrier();
    if (world.rank === 1) for (const held = []; held.length < 64; ) held.push(Buffer.alloc(2 ** 24, 1));
    await world.barrier();`);
  const resources = { requests: { cpu: "50m" }, limits: { memory: "200Mi" } };
  await job.apply({ ranks: 2, program: text, resources });

  expect(await job.outcome()).toBe("Failed");
  const [, victim] = await job.rankPods();
  expect(await job.logs("coordinator")).toContain(`rank 1 on ${victim}`);
  const { status } = (await job.get("pods")).find(({ metadata }) => metadata.name === victim);
  expect(status.containerStatuses[0].state.terminated.exitCode).toBe(137);
});
