import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import {
  CLI,
  eventually,
  isAlive,
  program,
  ROOT,
  runJob,
  scratchFolder,
  startJob,
  startProcess,
} from "./support/launch";

const pidsIn = (text) => [...text.matchAll(/^pid (\d+)/gm)].map((match) => Number(match[1]));
const timesIn = (text, part) => text.split(part).length - 1;

test("a clean run prints only what the program prints, and passes its arguments as they are", async () => {
  const source = program(`
    const total = await world.allreduce(world.rank + 1, "sum");
    console.log(world.rank, world.size, total, JSON.stringify(process.argv.slice(2)));`);
  const { code, lines, stderr } = await runJob(3, source, { args: ["-n", "a b", "--help", ""] });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(lines).toEqual([0, 1, 2].map((rank) => `${rank} 3 6 ["-n","a b","--help",""]`));
});

test("a job that would pass the limit of open files starts nothing, and names a limit that is enough", async () => {
  const body = "await (await world.allocateWindow(Int32Array, 1)).free(); console.log(world.rank);";
  const cwd = scratchFolder({ "program.ts": program(body) });
  const runUnder = (limit) => {
    const command = [process.execPath, CLI, "run", "-n", "3", "program.ts"];
    return startProcess("sh", ["-c", `ulimit -n ${limit} && exec "$@"`, "sh", ...command], { cwd }).finished;
  };
  const refused = await runUnder(40);
  expect(refused).toMatchObject({ code: 1, stdout: "" });
  const [, enough] = /^rankwire: a job of 3 ranks .* the limit is 40: .*`ulimit -n (\d+)`.*\n$/.exec(
    refused.stderr,
  );
  expect(await runUnder(enough)).toMatchObject({ code: 0, stderr: "", lines: ["0", "1", "2"] });
});

describe("a failure ends the job with one first cause", () => {
  test.each([
    ["throws", `throw new Error("the first cause");`],
    [
      "leaves a rejection unhandled",
      `void Promise.reject(new Error("the first cause")); await new Promise(() => {});`,
    ],
    [
      "throws from a timer",
      `await new Promise(() => setTimeout(() => { throw new Error("the first cause"); }));`,
    ],
  ])("one rank %s while the others wait in a collective", async (_, fault) => {
    const { code, stdout, stderr } = await runJob(
      3,
      program(`\nif (world.rank === 1) { ${fault} }\nawait world.barrier();`),
    );
    expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
    expect(stderr).toMatch(/^rankwire: rank 1 failed\nError: the first cause\n +at .*program\.ts:2:\d+/);
    expect(timesIn(stderr, "the first cause")).toBe(1);
    expect(stderr).not.toContain("MPI_ERR");
  });

  test.each([
    ["inside run", program(`throw new Error("everywhere");`)],
    ["before run", `throw new Error("everywhere");\n${program("")}`],
    ["after run", `${program("")} throw new Error("everywhere");`],
  ])("every rank throws %s", async (_, source) => {
    const { code, stderr } = await runJob(3, source);
    expect(code).toBe(1);
    expect(timesIn(stderr, "everywhere")).toBe(1);
  });

  test.each([
    ["process.exit(3)", 3, "rank 1 exited with code 3"],
    ["process.exit(0)", 1, "rank 1 exited with code 0 before it finalized"],
    [`process.kill(process.pid, "SIGKILL")`, 137, "rank 1 was killed by SIGKILL"],
  ])("a rank calls %s and never finalizes", async (exit, expectedCode, message) => {
    const source = program(`
      console.log("pid", process.pid);
      await world.barrier();
      if (world.rank === 1) ${exit};
      await world.recv();`);
    const { code, stdout, stderr } = await runJob(3, source);
    expect(code).toBe(expectedCode);
    expect(stderr).toMatch(new RegExp(`^rankwire: ${message}.*\n$`));
    expect(pidsIn(stdout).filter(isAlive)).toEqual([]);
  });

  test.each([
    [7, 7],
    [0, 1],
    [256, 1],
  ])("a rank aborts with %d while others spin and ignore SIGTERM", async (abortCode, expectedCode) => {
    const source = `import { existsSync, writeFileSync } from "node:fs"; ${program(`
      process.on("SIGTERM", () => {});
      console.log("pid", process.pid);
      if (world.rank === 0) for (writeFileSync("spinning", ""); ; );
      while (!existsSync("spinning")) await new Promise((resolve) => setTimeout(resolve, 10));
      await world.abort(${abortCode});`)}`;
    const { code, stdout, stderr } = await runJob(2, source, { flags: ["--grace-seconds", "0.3"] });
    expect(code).toBe(expectedCode);
    expect(stderr).toMatch(
      /^rankwire: rank 1 .*abort.*\nrankwire: killed ranks? 0\b.* of 0.3 s: --grace-seconds .*\n$/,
    );
    expect(pidsIn(stdout).map(isAlive)).toEqual([false, false]);
  });

  test("a rank whose cleaning up outlasts the grace period is named, after the cause", async () => {
    const source = program(`
      process.on("SIGTERM", () => {});
      await world.barrier();
      if (world.rank === 1) process.exit(3);
      await world.recv().finally(() => new Promise((resolve) => setTimeout(resolve, 600_000)));`);
    expect(await runJob(2, source, { flags: ["--grace-seconds", "0.3"] })).toMatchObject({
      code: 3,
      stderr:
        "rankwire: rank 1 exited with code 3\n" +
        "rankwire: killed rank 0 at the end of the grace period of 0.3 s: --grace-seconds lengthens it\n",
    });
  });

  test("a rank ends without joining", async () => {
    const source = `import { run } from "rankwire"; if (process.env.RANKWIRE_RANK !== "1") await run(() => {});`;
    const { code, stderr } = await runJob(2, source);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^rankwire: rank 1 exited without joining the job.*\n$/);
  });

  slowTest(
    "an exit code set by a program that finalizes is the job's, and the others finish their work",
    async () => {
      const source = `${program("if (world.rank === 1) process.exitCode = 4;")}
      if (!process.exitCode) setTimeout(() => console.log("saved"), 1000);`;
      expect(await runJob(2, source)).toMatchObject({ code: 4, stdout: "saved\n" });
    },
  );

  test("the other ranks' finally blocks run, and a rank's children end with it", async () => {
    const source = `import { spawn } from "node:child_process"; ${program(`
      console.log("pid", spawn("sleep", ["600"], { stdio: "inherit" }).pid);
      process.on("SIGTERM", () => {});
      try {
        await world.barrier();
        if (world.rank === 1) throw new Error("stop");
        await world.recv();
      } finally { console.log("cleaned up", world.rank); }`)}`;
    const { stdout } = await runJob(2, source, { flags: ["--grace-seconds", "20"] });
    expect(stdout).toContain("cleaned up 0");
    expect(pidsIn(stdout)).toHaveLength(2);
    await eventually(() => !pidsIn(stdout).some(isAlive), "the children have ended");
  });
});

describe("a signal to the launcher", () => {
  slowTest.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("%s runs handlers where it can, and no rank survives", async (signal, expectedCode) => {
    const source = program(`
      if (world.rank > 0) process.on("${signal}", () => setTimeout(() => { console.log("saved"); process.exit(0); }, 100));
      console.log("pid", process.pid);
      if (world.rank === 2) for (;;);
      await world.recv();`);
    const job = startJob(3, source, { flags: ["--grace-seconds", "2"] });
    await job.waitFor(/^pid/, 3);
    job.child.kill(signal);
    const { code, stdout, stderr } = await job.finished;
    expect({ code, stderr }).toEqual({
      code: expectedCode,
      stderr: "rankwire: killed rank 2 at the end of the grace period of 2 s: --grace-seconds lengthens it\n",
    });
    expect(timesIn(stdout, "saved")).toBe(1);
    expect(pidsIn(stdout).filter(isAlive)).toEqual([]);
  });

  test.each([
    ["SIGUSR1", 1],
    ["SIGUSR2", 1],
    ["SIGUSR1", 2],
  ])("%s reaches each rank once, and no child of theirs, with %d a process", async (signal, perProcess) => {
    const source = `import { spawn } from "node:child_process"; import { once } from "node:events"; ${program(`
      const child = spawn("cat");
      let count = 0;
      process.on("${signal}", () => count++);
      const signalled = once(process, "${signal}");
      await world.barrier();
      if (world.rank === 0) process.kill(process.ppid, "${signal}");
      await signalled;
      await world.barrier();
      child.stdin.end();
      console.log(world.rank, count, ...(await once(child, "exit")));`)}`;
    const finished = await runJob(3, source, { flags: [`--ranks-per-process=${perProcess}`] });
    expect(finished).toMatchObject({
      code: 0,
      stderr: "",
      lines: ["0 1 0 null", "1 1 0 null", "2 1 0 null"],
    });
  });

  test.each([1, 2])(
    "with no handler, SIGUSR1 does nothing and SIGUSR2 kills, with %d a process",
    async (perProcess) => {
      const source = program(`
      if (world.rank === 0) process.on("SIGUSR1", () => world.send(0, { dest: 1 }));
      setInterval(() => {}, 1000);
      console.log("ready");
      await world.recv();
      console.log("alive");
      await world.recv();`);
      const job = startJob(2, source, { flags: [`--ranks-per-process=${perProcess}`] });
      await job.waitFor(/^ready/, 2);
      job.child.kill("SIGUSR1");
      await job.waitFor(/^alive/);
      job.child.kill("SIGUSR2");
      const { code, stderr } = await job.finished;
      expect(code).toBe(128 + constants.signals.SIGUSR2);
      expect(stderr).toMatch(/^rankwire: .* was killed by SIGUSR2\n$/);
    },
  );

  slowTest("SIGKILL leaves no rank and no file, though ranks spin without yielding", async () => {
    const [temporary, notes] = [scratchFolder(), scratchFolder()];
    const source = `import { writeFileSync } from "node:fs"; ${program(`
      if (world.rank > 0) process.on("SIGTERM", () => { writeFileSync(process.argv[2], ""); process.exit(); });
      console.log("pid", process.pid);
      if (world.rank < 2) for (;;);
      setInterval(() => {}, 1000);
      await world.recv();`)}`;
    const job = startJob(3, source, {
      flags: ["--grace-seconds", "2"],
      args: [join(notes, "saved")],
      env: { TMPDIR: temporary },
    });
    const pids = (await job.waitFor(/^pid (\d+)/, 3)).map((match) => Number(match[1]));
    expect(readdirSync(temporary)).toHaveLength(1);
    job.child.kill("SIGKILL");
    await eventually(() => !pids.some(isAlive), "every rank has ended");
    expect(existsSync(join(notes, "saved"))).toBe(true);
    await eventually(() => readdirSync(temporary).length === 0, "the compiled program is gone");
  });
});

describe("--timeout", () => {
  slowTest("ends the job with 124, and says what each rank was doing", async () => {
    const source = program(`
      console.log("pid", process.pid);
      if (world.rank === 0) await world.recv({ source: 1, tag: 7 });
      await new Promise((resolve) => setTimeout(resolve, 600_000));`);
    // On a busy machine the limit can pass before the job has formed.
    for (let seconds = 2; ; seconds *= 2) {
      const { code, stdout, stderr } = await runJob(2, source, { flags: [`--timeout=${seconds}s`] });
      expect(code).toBe(124);
      expect(stderr).toMatch(new RegExp(`^rankwire: the job has reached its --timeout of ${seconds} s\n`));
      expect(pidsIn(stdout).filter(isAlive)).toEqual([]);
      if (!stderr.includes("running, 2 ranks")) continue;
      expect(stderr).toMatch(/^0 .*recv.*tag:? 7.*program\.ts:3/m);
      expect(stderr).toMatch(/^1 .*\n(.*\n)*stragglers: rank 1\n/m);
      return;
    }
  });

  test("names the ranks that run outside the job", async () => {
    const { code, stderr } = await runJob(2, "for (;;);", { flags: ["--timeout", "100ms"] });
    expect(code).toBe(124);
    expect(stderr).toContain("of 0.1 s\nrunning outside run() and init(): ranks 0, 1\n");
  });

  test("does not delay a job that ends in time", async () => {
    expect(await runJob(1, program(""), { flags: ["--timeout", "2h"] })).toMatchObject({
      code: 0,
      stderr: "",
    });
  });
});

test.each([1, 2])(
  "a script that a rank starts is a job of one rank, with %d a process",
  async (perProcess) => {
    const cwd = scratchFolder({
      "helper.cjs": `require(${JSON.stringify(ROOT)}).run((world) => console.log(world.rank, "of", world.size));`,
    });
    const source = `import { execFileSync } from "node:child_process";
    const help = () => process.stdout.write(execFileSync(process.execPath, ["helper.cjs"]));
    ${program("if (world.rank === 1) help(); console.log(world.size);")}
    if (process.env.RANKWIRE_RANK === "0") help();`;
    const finished = await runJob(2, source, { cwd, flags: [`--ranks-per-process=${perProcess}`] });
    expect(finished).toMatchObject({ code: 0, stderr: "", lines: ["0 of 1", "0 of 1", "2", "2"] });
  },
);

test("a program that never joins may start a script that takes its place", async () => {
  const cwd = scratchFolder({
    "real.cjs": `require(${JSON.stringify(ROOT)}).run((world) => console.log(world.rank, "of", world.size));`,
  });
  const source = `import { execFileSync } from "node:child_process";
    execFileSync(process.execPath, ["real.cjs"], { stdio: "inherit" });`;
  expect(await runJob(2, source, { cwd })).toMatchObject({ code: 0, lines: ["0 of 2", "1 of 2"] });
});

describe("a temporary folder that takes no file gets one line that names it", () => {
  const refusal = (folder) =>
    expect.stringMatching(`^rankwire: .*temporary folder ${folder} .*set TMPDIR.*\n$`);

  test("when it is not there", async () => {
    const TMPDIR = join(scratchFolder(), "absent");
    expect(await runJob(1, program(""), { env: { TMPDIR } })).toMatchObject({
      code: 1,
      stderr: refusal(TMPDIR),
    });
  });

  test.each(["run -n 2", "rank", "sim -n 2", "serve -n 2 --port 27650"])(
    "when writes fail, in %s",
    async (words) => {
      const [cwd, TMPDIR] = [scratchFolder({ "program.ts": program("") }), scratchFolder()];
      const command = [process.execPath, CLI, ...words.split(" "), "program.ts"];
      const options = { cwd, env: { TMPDIR } };
      const finished = await startProcess("sh", ["-c", `ulimit -f 0 && exec "$@"`, "sh", ...command], options)
        .finished;
      expect(finished).toMatchObject({ code: 1, stderr: refusal(TMPDIR) });
      await eventually(() => readdirSync(TMPDIR).length === 0, "nothing is left");
    },
  );
});

describe("standard streams", () => {
  const IN_PIECES = `${program(`
    await world.barrier();
    for (let line = 0; line < 200; line++) {
      for (const piece of [world.rank, ":", line, ":", "é".repeat(line * 5)]) process.stdout.write(String(piece));
      process.stdout.write("\\n");
    }
    process.stdout.write(world.rank + ":last" + "x".repeat(1e6));
    process.stderr.write("warning " + world.rank);`)} process.exit(0);`;
  const linesOf = (rank) => [
    ...Array.from({ length: 200 }, (_, line) => `${rank}:${line}:${"é".repeat(line * 5)}`),
    `${rank}:last${"x".repeat(1e6)}`,
  ];

  test.each([
    [[], () => ""],
    [["--tag-output"], (rank) => `[${rank}] `],
  ])("output in pieces arrives as whole lines, and none is lost at exit: %j", async (flags, tag) => {
    const { code, stdout, stderr } = await runJob(4, IN_PIECES, { flags });
    expect(code).toBe(0);
    const lines = stdout.trimEnd().split("\n");
    expect(lines).toHaveLength(4 * 201);
    for (const rank of [0, 1, 2, 3]) {
      const own = lines.filter((line) => line.startsWith(`${tag(rank)}${rank}:`));
      expect(own).toEqual(linesOf(rank).map((line) => tag(rank) + line));
    }
    expect(stderr.trimEnd().split("\n").sort()).toEqual(
      [0, 1, 2, 3].map((rank) => `${tag(rank)}warning ${rank}`),
    );
  });

  test("rank 0 gets the exact bytes piped in, and can pipe them out; others get end of file", async () => {
    const input = randomBytes(8 * 2 ** 20);
    const source = program(`
      const bytes = Buffer.concat(await process.stdin.toArray());
      console.error(world.rank, bytes.length);
      process.stdout.write(bytes);`);
    const { code, stdoutBytes, stderr } = await runJob(3, source, { input });
    const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
    expect(code).toBe(0);
    expect(stderr.trimEnd().split("\n").sort()).toEqual([`0 ${input.length}`, "1 0", "2 0"]);
    expect(digest(stdoutBytes)).toBe(digest(input));
  });

  test.each([
    ["--stdin=2", ["0 ", "1 ", "2 typed"]],
    ["--stdin=1 --ranks-per-process=2", ["0 ", "1 typed", "2 "]],
    ["--stdin=none", ["0 ", "1 ", "2 "]],
  ])("%s chooses who gets the input", async (flags, lines) => {
    const source = program(`console.log(world.rank, (await process.stdin.toArray()).join(""));`);
    expect(await runJob(3, source, { flags: flags.split(" "), input: "typed" })).toMatchObject({
      code: 0,
      lines,
    });
  });

  test("a reader that stops early ends the job quietly", async () => {
    const cwd = scratchFolder({ "yes.ts": program(`for (;;) console.log("y");`) });
    const script = `"$0" "$1" run -n 2 yes.ts | head -n 2; echo "\${PIPESTATUS[0]}"`;
    const finished = await startProcess("bash", ["-c", script, process.execPath, CLI], { cwd }).finished;
    expect(finished).toMatchObject({ stdout: "y\ny\n141\n", stderr: "" });
  });
});

test("a job listens on loopback only, behind a fresh token that is in no process's arguments", async () => {
  const source = program(`
    console.log("ready", process.pid, process.env.RANKWIRE_TOKEN, process.env.RANKWIRE_COORDINATOR);
    await new Promise(() => {});`);
  const env = { RANKWIRE_TOKEN: "stale", RANKWIRE_LISTEN: "localhost:1" };
  const [job, other] = [startJob(2, source, { env }), startJob(1, source, { env })];
  const ranks = await job.waitFor(/^ready (\d+) (\S+) (\S+)$/, 2);
  const [[, , otherToken]] = await other.waitFor(/^ready (\d+) (\S+)/);
  const [, , token, coordinator] = ranks[0];
  expect(token).toMatch(/^[\w-]{43}$/);
  expect(token).not.toBe(otherToken);
  expect(coordinator).toMatch(/^127\.0\.0\.1:/);

  const pids = [job.child.pid, ...ranks.map((match) => match[1])].map(String);
  const commands = pids.map(commandOf).join("\n");
  expect(timesIn(commands, "program.ts")).toBe(3);
  expect(commands).not.toContain(token);
  if (process.platform === "linux") expect(listeningHosts(pids)).toEqual(Array(4).fill("0100007F"));
  for (const { child } of [job, other]) child.kill("SIGTERM");
  await Promise.all([job.finished, other.finished]);
});

function commandOf(pid) {
  if (process.platform === "linux") return readFileSync(`/proc/${pid}/cmdline`, "utf8");
  return execFileSync("ps", ["-ww", "-o", "args=", "-p", pid], { encoding: "utf8" });
}

/** The addresses on which these processes listen, as the kernel writes them. */
function listeningHosts(pids) {
  const descriptors = pids.flatMap((pid) =>
    readdirSync(`/proc/${pid}/fdinfo`).map((fd) => `/proc/${pid}/fdinfo/${fd}`),
  );
  const inodes = descriptors
    .filter(existsSync)
    .map((path) => /^ino:\s*(\d+)/m.exec(readFileSync(path, "utf8"))?.[1]);
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync);
  const sockets = tables
    .flatMap((path) => readFileSync(path, "utf8").split("\n"))
    .map((row) => row.trim().split(/\s+/));
  return sockets
    .filter((row) => row[3] === "0A" && inodes.includes(row[9]))
    .map((row) => row[1].split(":")[0]);
}
