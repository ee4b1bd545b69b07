// `--exec`, with shell commands and Node clients. test/python/ has the Python ones.
import { join } from "node:path";
import { startExec, startNodeClients } from "./support/client-jobs";
import { slowTest } from "./support/depth";
import { eventually, isAlive, rankwire, ROOT, scratchFolder, startProcess } from "./support/launch";

test("each rank runs the command once, with its place, its arguments and its input", async () => {
  const script = `echo "$RANKWIRE_RANK of $RANKWIRE_SIZE: $(cat) [$1] [$2] [$3]"`;
  const command = ["sh", "-c", script, "sh", "-n", "", "$HOME; 'a' 数据"];
  const { code, lines, stderr } = await startExec(2, command, { flags: ["--tag-output"], input: "in" })
    .finished;
  expect({ code, lines, stderr }).toEqual({
    code: 0,
    lines: ["[0] 0 of 2: in [-n] [] [$HOME; 'a' 数据]", "[1] 1 of 2:  [-n] [] [$HOME; 'a' 数据]"],
    stderr: "",
  });
});

test.each([
  [["--exec"], /missing required argument|needs a command/],
  [["--exec", ""], /--exec needs a command/],
  [["--ranks-per-process", "2", "--exec", "true"], /drop --ranks-per-process/],
])("%j is refused", async (args, message) => {
  const { code, stderr } = await rankwire(["run", "-n", "2", ...args]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

slowTest("a client that fails ends the job with its code, and the cause names it", async () => {
  const { code, stderr } = await startNodeClients(
    2,
    `if (world.rank === 1) process.exit(3);
    await world.barrier().catch(() => process.exit(1));`,
  ).finished;
  expect([code, stderr]).toEqual([
    3,
    expect.stringMatching(/rank 1 .*\s.*`node client.mjs` exited with code 3/),
  ]);
});

slowTest.each([
  ["is missing", ["no-such-command"], 127, "no-such-command was not found"],
  ["is not executable", [__filename], 126, "could not be started"],
  ["is killed", ["sh", "-c", "kill -9 $$"], 137, "was killed by SIGKILL"],
])("a command that %s has a shell's exit code", async (_, command, exitCode, message) => {
  const { code, stderr } = await startExec(2, command).finished;
  expect([code, stderr]).toEqual([exitCode, expect.stringContaining(message)]);
});

slowTest("a wrong token is refused", async () => {
  const body = `console.log(await connect({ token: "guess" }).catch((error) => error.message));`;
  expect((await startNodeClients(1, body).finished).stdout).toMatch(/token/);
});

slowTest("a client that fails after Finalize sets the exit code, and stops nobody", async () => {
  const { code, stdout } = await startNodeClients(
    2,
    `await world.finalize();
    if (world.rank === 1) process.exit(4);
    setTimeout(() => console.log("went on"), 2000);`,
  ).finished;
  expect([code, stdout]).toEqual([4, "went on\n"]);
});

slowTest.each(["barrier()", "recv({ source: 1 })", "recv()"])(
  "a client that exits while another waits in %s is named",
  async (call) => {
    const { code, stderr } = await startNodeClients(
      2,
      `if (world.rank === 0) {
        setInterval(() => undefined, 1000);
        await world.${call}.catch(() => process.exit(1));
      }`,
    ).finished;
    expect([code, stderr]).toEqual([1, expect.stringContaining("rank 1 exited while rank 0 waits for it")]);
  },
);

slowTest("a deadlock between clients is reported", async () => {
  const body = `await world.recv({ source: 1 - world.rank }).catch(() => process.exit(1));`;
  const { code, stderr } = await startNodeClients(2, body).finished;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/deadlock[^]*rank 0 → rank 1 → rank 0/)]);
});

slowTest("clients that wait for each other with a timer set are no deadlock", async () => {
  const { code, stderr } = await startNodeClients(
    2,
    `const other = 1 - world.rank;
    const later = new Promise((resolve) => setTimeout(resolve, 5000));
    await Promise.all([world.recv({ source: other }), later.then(() => world.send(1, { dest: other }))]);
    await world.finalize();`,
  ).finished;
  expect([code, stderr]).toEqual([0, ""]);
});

slowTest("signals reach each client once, and it can still make calls as it ends", async () => {
  const job = startNodeClients(
    2,
    `process.on("SIGUSR2", () => console.log("saved"));
    process.on("SIGTERM", async () => {
      console.log("ending", await world.allreduce(1, "sum"));
      setTimeout(() => process.exit(0), 300);
    });
    setInterval(() => undefined, 1000);
    console.log("ready");`,
    { flags: ["--grace-seconds", "60"] },
  );
  await job.waitFor(/ready/, 2);
  job.child.kill("SIGUSR2");
  await job.waitFor(/saved/, 2);
  job.child.kill("SIGTERM");
  const { code, lines } = await job.finished;
  expect([code, lines]).toEqual([143, ["ending 2", "ending 2", "ready", "ready", "saved", "saved"]]);
});

slowTest("after a failure, --restarts starts every client again", async () => {
  const { code, lines } = await startNodeClients(
    2,
    `const attempt = process.env.RANKWIRE_ATTEMPT;
    if (attempt === "0" && world.rank === 1) process.exit(3);
    console.log(attempt, await world.allreduce(1, "sum"));`,
    { flags: ["--restarts", "1"] },
  ).finished;
  expect([code, lines]).toEqual([0, ["1 2", "1 2"]]);
});

slowTest("no client outlives a launcher that is killed", async () => {
  const job = startExec(2, ["sh", "-c", "echo pid $$; exec sleep 600"]);
  const pids = (await job.waitFor(/pid (\d+)/, 2)).map(([, pid]) => Number(pid));
  expect(pids.every(isAlive)).toBe(true);
  job.child.kill("SIGKILL");
  await eventually(() => !pids.some(isAlive));
});

// The chart's way, without the containers.
slowTest("an agent with its own copy of Node runs the command for the rank, each time it asks", async () => {
  const folder = scratchFolder();
  const at = (name) => join(folder, name);
  await startProcess(process.execPath, [join(ROOT, "dist/cli/exec/stage-main.js"), folder]).finished;
  const args = ["--library-path", at("lib"), at("node"), at("agent-main.js"), at("socket")];
  const agent = startProcess(at("ld.so"), args, { env: { PLACE: "the agent's" } });
  const run = (script) =>
    startExec(1, ["sh", "-c", script], { env: { RANKWIRE_CLIENT_AGENT: at("socket") } });

  const { code, stdout, stderr } = await run(
    `echo "$PLACE"; ls "\${PYTHONPATH##*:}/rankwire/MPI.py" >&2; exit 5`,
  ).finished;
  expect([code, stdout]).toEqual([5, "the agent's\n"]);
  expect(stderr).toContain(at("python/rankwire/MPI.py"));
  expect((await run("head -c 5000000 /dev/zero").finished).stdoutBytes).toHaveLength(5_000_000);

  const job = run("echo started; exec sleep 600");
  await job.waitFor(/started/);
  job.child.kill("SIGTERM");
  expect((await job.finished).stderr).not.toContain("killed");
  agent.child.kill("SIGTERM");
  expect((await agent.finished).code).toBe(0);
});

slowTest("a list of a million values makes the round trip in a small heap", async () => {
  const { code, stdout } = await startNodeClients(
    1,
    `const [list] = await world.allgather(Array(1e6).fill(null));
    console.log(list.length);`,
    { env: { NODE_OPTIONS: "--max-old-space-size=128" } },
  ).finished;
  expect([code, stdout]).toEqual([0, "1000000\n"]);
});
