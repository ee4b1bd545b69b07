import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { byDepth, slowTest } from "./support/depth";
import { eventually, program, rankwire, scratchFolder, startJob } from "./support/launch";

/** With a temporary folder of its own, a command sees no other test's jobs. */
const apart = () => ({
  TMPDIR: scratchFolder(),
  RANKWIRE_COORDINATOR: undefined,
  RANKWIRE_LISTEN: undefined,
});

slowTest(
  "shows each rank of a local job, its recent calls and the stragglers, while one computes",
  async () => {
    const env = apart();
    const source = program(`
    await world.allreduce(1, "sum");
    console.log("in");
    if (world.rank === 1) await world.send(0, { dest: 0, tag: 8 }).then(() => { for (;;); });
    if (world.rank === 2) await new Promise((resolve) => setTimeout(resolve, 1e6));
    await world.barrier();`);
    const job = startJob(3, source, { env, flags: ["--watch-seconds", "0.2", "--lease-seconds", "10"] });
    await job.waitFor(/in/, 3);

    const [shown] = await eventually(async () => {
      const { jobs } = JSON.parse((await rankwire(["status", "--json", `${job.child.pid}`], { env })).stdout);
      const [waiting, computing, sleeping] = jobs[0].ranks;
      const isSettled = computing.recent.at(-1)?.startsWith("send") && computing.state === "computing";
      return isSettled && waiting.state === "waiting" && sleeping.state === "idle" && jobs;
    }, "the computing rank's thread has spoken");
    expect(shown).toMatchObject({ state: "running", size: 3, stragglers: [1, 2], pid: job.child.pid });
    expect(shown.ranks).toMatchObject([
      {
        doing: expect.stringMatching(/^barrier\(\), collective 1 of world, at program.ts:6/),
        waitsFor: [1, 2],
      },
      { recent: ["allreduce() #0 on world", "send(peer 0, tag 8) on world"] },
      { doing: expect.stringMatching(/^in no call, waits on a timer/) },
    ]);

    const { stdout } = await rankwire(["status"], { env });
    expect(stdout).toMatch(/^RANK +HOST +STATE +FOR +BUSY +DOING\n0 /m);
    expect(stdout).toMatch(/^1 .* 100% +has not yielded.*\n +recent: allreduce\(\) #0 on world → send/m);

    job.child.kill();
    await job.finished;
    expect(await rankwire(["status"], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching("no job of yours"),
    });
  },
);

test("--release runs the command in the release's coordinator, through kubectl", async () => {
  const kubectl = `#!/bin/sh\necho "$@" >> "$0.log"\ncase "$*" in *" get "*) echo pod/demo-0;; *) echo table; exit 3;; esac\n`;
  const folder = scratchFolder({ kubectl });
  chmodSync(join(folder, "kubectl"), 0o755);
  const env = { PATH: folder + delimiter + process.env.PATH };
  const shown = await rankwire(["status", "--release", "demo", "--namespace", "lab", "--json"], { env });
  expect(shown).toMatchObject({ code: 3, stdout: "table\n" });
  expect(readFileSync(join(folder, "kubectl.log"), "utf8").split("\n")).toEqual([
    expect.stringMatching(
      "^--namespace lab get pods --selector app.kubernetes.io/instance=demo,app.kubernetes.io/component=coordinator ",
    ),
    "--namespace lab exec pod/demo-0 -- node /app/dist/cli/main.js status --json",
    "",
  ]);
  expect(await rankwire(["status", "--release", "a,b=c"], { env })).toMatchObject({ code: 2 });
});

describe.each(byDepth({ quick: [1], full: [1, 3] }))("with %d ranks in a process", (ranksPerProcess) => {
  test("--stacks and the warning about a late rank give the line of an endless loop", async () => {
    const env = apart();
    const source = program(`
      function converge(): void {
        for (;;);
      }
      const settle = async (): Promise<void> => void (await world.barrier());
      console.log("in");
      if (world.rank === 1) converge();
      await settle();`);
    const flags = ["--watch-seconds", "0.1", "--lease-seconds", "5", "--wait-warning-seconds", "2"];
    const job = startJob(3, source, { env, flags: [...flags, "--ranks-per-process", `${ranksPerProcess}`] });
    await job.waitFor(/in/, 3);
    const stdout = await eventually(async () => {
      const { stdout } = await rankwire(["status", "--stacks"], { env });
      return stdout.includes("ranks 0, 2, waiting:") && stdout;
    }, "the others wait");
    expect(stdout).toMatch(/^ranks 0, 2, waiting:\n +at settle \(program.ts:5\)\n +at program.ts:8$/m);
    expect(stdout).toMatch(/^rank 1, computing:\n +at converge \(program.ts:3\)\n +at program.ts:7$/m);
    await job.waitFor(/rank 1: has not yielded .*, at converge \(program.ts:3\)/);
    job.child.kill();
    expect((await job.finished).stderr).not.toMatch(/debugger/i);
  });
});

slowTest("--stacks catches a rank that yields between its steps at its work", async () => {
  const env = apart();
  const source = program(`
    function step(): void { for (const end = Date.now() + 700; Date.now() < end; ); }
    console.log("in");
    for (;;) {
      if (world.rank === 1) step();
      await world.barrier();
    }`);
  const job = startJob(2, source, { env });
  await job.waitFor(/in/, 2);
  const { jobs } = JSON.parse((await rankwire(["status", "--stacks", "--json"], { env })).stdout);
  expect(jobs[0].ranks[1].stack.frames[0]).toBe("step (program.ts:2)");
  job.child.kill();
  await job.finished;
});
