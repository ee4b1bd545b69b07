// What needs real processes: Node's handles, source maps and the lease thread. The rest of the diagnosis is
// tested in services/rank/diagnosis.
import { connect, freePorts, lone, TOKEN } from "./support/clients";
import { slowTest } from "./support/depth";
import { program, runJob, startJob, startProcess, startRankwire } from "./support/launch";

const QUICK = ["--watch-seconds", "50ms"];

slowTest(
  "a deadlock ends the job by default, and the report has the lines of the TypeScript source",
  async () => {
    const source = program(`
    interface Shifted { by: "a type" }
    const window = await world.allocateWindow(Int32Array, 1);
    if (world.rank === 0) await window.lock(0);
    await world.barrier();
    if (world.rank === 1) await window.lock(0);
    await world.barrier();`);
    const { code, stderr } = await runJob(3, source);
    expect(code).toBe(1);
    expect(stderr.split("\n")).toEqual([
      "rankwire: deadlock: ranks 0-2 can never go on, and no message is on its way",
      "  cycle: rank 0 → rank 1 → rank 0",
      "  rank 0: barrier(), collective 2 of world, at program.ts:7, waits for rank 1; holds the exclusive lock on target 0 of world.window0",
      "  rank 1: lock(target 0) on world.window0, at program.ts:6, waits for rank 0",
      "  rank 2: barrier(), collective 2 of world, at program.ts:7, waits for rank 1",
      "",
    ]);
  },
);

const LAYOUTS = [
  ["processes", QUICK],
  ["threads", [...QUICK, "--ranks-per-process", "2"]],
] as const;

slowTest.each(LAYOUTS)(
  "a cycle of %s is no deadlock while a timer, I/O, a thread or a signal may end it",
  async (_, flags) => {
    const source = `
    import { exec, execSync } from "node:child_process";
    import { pbkdf2 } from "node:crypto";
    import { readFile } from "node:fs";
    import { readFile as readPromised } from "node:fs/promises";
    import { createServer } from "node:net";
    import { Worker } from "node:worker_threads";
    const later = (script) => execSync(\`(sleep 0.6; \${script}) >/dev/null 2>&1 &\`);
    const wakers = {
      timer: (wake) => setTimeout(wake, 600),
      child: (wake) => exec("sleep 0.6", wake),
      thread: (wake) => new Worker("setTimeout(() => {}, 600)", { eval: true }).on("exit", wake),
      threadPool: (wake) => pbkdf2("a", "b", 1_500_000, 32, "sha512", wake),
      file(wake) {
        execSync("mkfifo pipe");
        readFile("pipe", wake);
        later("echo > pipe");
      },
      promisedFile(wake) {
        readPromised("pipe").then(wake);
        later("echo > pipe");
      },
      signal(wake) {
        process.once("SIGUSR1", wake);
        later(\`kill -USR1 \${process.pid}\`);
      },
      server(wake) {
        const server = createServer((socket) => (socket.destroy(), server.close(wake))).listen(0, "127.0.0.1", () =>
          later(\`"\${process.execPath}" -e 'net.connect(\${server.address().port}, "127.0.0.1")'\`));
      },
    };
    ${program(`
      for (const [name, waker] of Object.entries(wakers)) {
        if (world.rank === 0) waker(() => world.send(name, { dest: 1 }));
        const { data } = await world.recv();
        if (world.rank === 1) await world.send(data, { dest: 0 });
        else console.log(data);
      }
      await world.recv({ tag: 99 });`)}`;
    const { stdout, stderr } = await runJob(2, source, { flags: [...flags] });
    expect(stdout).toBe("timer\nchild\nthread\nthreadPool\nfile\npromisedFile\nsignal\nserver\n");
    // With all of those gone, the same ranks are found out.
    expect(stderr).toMatch(/^rankwire: deadlock: .*\n.*\n.*recv\(source any, tag 99\)/);
  },
);

test.each(LAYOUTS)("a promise that nothing can settle ends a job of %s", async (_, flags) => {
  const source = program(`if (world.rank === 1) await new Promise(() => {});
    await world.barrier();`);
  const { code, stderr } = await runJob(2, source, { flags: [...flags] });
  expect(stderr.split("\n")).toEqual([
    "rankwire: the program awaits something that nothing is left to settle, on rank 1",
    "  rank 1: awaits a promise that nothing can settle",
    "  rank 0: barrier(), collective 0 of world, at program.ts:2, waits for rank 1",
    "",
  ]);
  expect(code).toBe(1);
});

slowTest(
  "a promise is not lost while something can settle it, even if Node would not wait for that",
  async () => {
    const source = `
    import { execSync } from "node:child_process";
    import { once } from "node:events";
    import { setTimeout as sleep } from "node:timers/promises";
    ${program(`
      if (world.rank === 1) {
        await sleep(600, undefined, { ref: false });
        await once(AbortSignal.timeout(600), "abort");
        await Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600).value;
        const stopped = once(process, "SIGTERM");
        execSync(\`(sleep 0.6; kill \${process.pid}) >/dev/null 2>&1 &\`);
        await stopped;
      }
      await world.barrier();`)}`;
    expect(await runJob(2, source, { flags: QUICK })).toMatchObject({ code: 0, stderr: "" });
  },
);

test("the program hears beforeExit only at its end, however long it has waited", async () => {
  const source = `process.once("beforeExit", () => console.log("exit"));
    ${program(`if (world.rank === 1) await new Promise((resolve) => setTimeout(resolve, 600));
      await world.barrier();
      console.log("end");`)}`;
  const { stdout } = await runJob(2, source, { flags: [...QUICK, "--tag-output"] });
  expect(stdout.match(/^\[0\].*/gm)).toEqual(["[0] end", "[0] exit"]);
});

slowTest(
  "a rank that computes, and one at a breakpoint, outlive the lease and are named as late",
  async () => {
    const source = `import inspector from "node:inspector"; ${program(`
    if (world.rank === 1) for (const end = Date.now() + 7000; Date.now() < end; );
    if (world.rank === 2) {
      inspector.open(0, "127.0.0.1");
      inspector.waitForDebugger();
      debugger;
      inspector.close();
    }
    await world.barrier();`)}`;
    const job = startJob(3, source, {
      flags: [...QUICK, "--lease-seconds", "5", "--wait-warning-seconds", "3"],
    });
    const [[url]] = await job.waitFor(/ws:\/\/127\.0\.0\.1:\S+/);
    const client = `
    const socket = new WebSocket(process.argv[1]);
    const send = (method) => socket.send(JSON.stringify({ id: 1, method }));
    socket.onopen = () => ["Debugger.enable", "Runtime.runIfWaitingForDebugger"].forEach(send);
    socket.onmessage = ({ data }) => {
      if (JSON.parse(data).method !== "Debugger.paused") return;
      console.log("paused");
      setTimeout(() => send("Debugger.resume"), 7000);
    };`;
    const debuggerRun = startProcess(process.execPath, ["--experimental-websocket", "-e", client, url]);
    const { code, stderr } = await job.finished;
    expect((await debuggerRun.finished).stdout).toBe("paused\n");
    expect(stderr).toMatch(/rank 0 has waited 3 s; ranks 1, 2 are late\n {2}ranks? 1.*has not yielded/);
    expect(code).toBe(0);
  },
);

slowTest("ranks that gRPC clients drive are not deadlocked, even while both receive", async () => {
  const port = await freePorts(2);
  const flags = ["-n", "2", "--port", String(port), ...QUICK, "--wait-warning-seconds", "1"];
  const world = startRankwire(["serve", ...flags], { env: { RANKWIRE_TOKEN: TOKEN } });
  await world.waitFor(/The world is ready/);
  const ranks = [0, 1].map((rank) => connect(`127.0.0.1:${port + rank}`));
  const received = Promise.all(ranks.map((call) => call("Recv")));
  await world.waitFor(/have waited.*\n.*may be woken by its client/);
  await Promise.all(ranks.map((call, rank) => call("Send", { data: lone(rank), dest: 1 - rank })));
  expect(await received).toMatchObject([{ data: lone(1) }, { data: lone(0) }]);
  world.child.kill();
  await world.finished;
});
