import { join } from "node:path";
import { slowTest } from "./support/depth";
import { describeWith } from "./support/programs";
import {
  isAlive,
  program,
  rankwire,
  ROOT,
  runJob,
  scratchFolder,
  startProcess,
  startRankwire,
} from "./support/launch";

const TOKEN = { RANKWIRE_TOKEN: "the-token-of-this-test" };

async function startCoordinator() {
  const coordinator = startRankwire(["coordinator", "--listen", "127.0.0.1:0"], { env: TOKEN });
  const [[address]] = await coordinator.waitFor(/127\.0\.0\.1:\d+/);
  /** Ranks with no launcher, as in pods. */
  const startRanks = (ranks, size, body, env = {}) => {
    const source = `require(${JSON.stringify(ROOT)}).run(async (world) => { ${body} });`;
    const file = join(scratchFolder({ "rank.js": source }), "rank.js");
    return ranks.map((rank) => {
      const place = { RANKWIRE_COORDINATOR: address, RANKWIRE_RANK: `${rank}`, RANKWIRE_SIZE: `${size}` };
      return startProcess(process.execPath, [file], { env: { ...TOKEN, ...place, ...env } });
    });
  };
  return { coordinator, address, startRanks };
}

const endsOf = (ranks) => Promise.all(ranks.map(({ finished }) => finished));
const allPrint = (ranks, pattern) => Promise.all(ranks.map((rank) => rank.waitFor(pattern)));

slowTest(
  "a replacement is refused, a kill is told to all with no lease, and a new generation then runs",
  async () => {
    const { coordinator, address, startRanks } = await startCoordinator();
    const noLease = { RANKWIRE_LEASE_SECONDS: "3600", RANKWIRE_GRACE_SECONDS: "0.2" };
    const ranks = startRanks(
      [0, 1, 2],
      3,
      `console.log("in"); setInterval(() => {}, 100); await world.recv();`,
      noLease,
    );
    await allPrint(ranks, /in/);
    const [replacement] = await endsOf(startRanks([1], 3, ""));
    expect(replacement).toMatchObject({ code: 1, stderr: expect.stringMatching("this rank is stale") });

    ranks[1].child.kill("SIGKILL");
    const [first, , third] = await endsOf(ranks);
    expect(first).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^rankwire: rank 1 on .* ended before/),
    });
    expect(third.stderr.split("\n")[0]).toBe(first.stderr.split("\n")[0]);
    const status = await rankwire(["status"], {
      env: { ...TOKEN, RANKWIRE_LISTEN: address.replace("127.0.0.1", "0.0.0.0") },
    });
    expect(status.stdout).toMatch(/^job default: failed, 3 ranks\nrank 1 on .* ended before/);

    const next = await endsOf(startRanks([0, 1], 2, `console.log(await world.allreduce(2, "sum"))`));
    expect(next).toMatchObject(new Array(2).fill({ code: 0, stdout: "4\n" }));
    coordinator.child.kill();
  },
);

slowTest("a coordinator that stays away is named, and ends even a rank that never yields", async () => {
  const { coordinator, address, startRanks } = await startCoordinator();
  const body = `await world.barrier(); require("fs").writeSync(1, "in"); while (world.rank === 1); await world.barrier();`;
  const ranks = startRanks([0, 1], 2, body, {
    RANKWIRE_LEASE_SECONDS: "2",
    RANKWIRE_JOIN_TIMEOUT_SECONDS: "4",
    RANKWIRE_GRACE_SECONDS: "0.2",
  });
  await allPrint(ranks, /in/);
  coordinator.child.kill("SIGKILL");
  const [waiting, spinning] = await endsOf(ranks);
  for (const { stderr } of [waiting, spinning]) expect(stderr).toMatch(`lost the coordinator at ${address}`);
  expect([waiting.code, spinning.signal]).toEqual([1, "SIGKILL"]);
});

describe("under the launcher with --fault-tolerant", () => {
  test("the example has the right answer after two ranks are killed", async () => {
    const { code, stdout, stderr } = await rankwire([
      "run",
      "-n",
      "4",
      "--fault-tolerant",
      "examples/survive.ts",
    ]);
    // π(10^6), from the published tables.
    expect(stdout).toBe("78498 primes below 1000000, counted by 2 of 4 ranks\nlost on the way: ranks 1, 2\n");
    expect(stderr.match(/the job goes on without rank \d/g)).toHaveLength(2);
    expect(code).toBe(0);
  });

  test("a dead rank's last message can be received after a send to it", async () => {
    const source = `import { existsSync, writeFileSync } from "node:fs";
      ${program(`
      const pids = await world.allgather(process.pid);
      if (world.rank === 1) {
        while (!existsSync("is-computing"));
        await world.send("last words", { dest: 0 });
        process.kill(process.pid, "SIGKILL");
      }
      writeFileSync("is-computing", "");
      try {
        for (;;) process.kill(pids[1], 0);
      } catch {
        await world.send(1, { dest: 1 }).catch(() => undefined);
      }
      console.log((await world.recv({ source: 1 })).data);`)}`;
    const finished = await runJob(2, source, { cwd: scratchFolder(), flags: ["--fault-tolerant"] });
    expect(finished).toMatchObject({ code: 0, stdout: "last words\n" });
  });

  slowTest("a frozen rank is put out and killed, and a survivor's throw still fails the job", async () => {
    const source = program(`
      const pids = await world.allgather(process.pid);
      await world.agree(true);
      if (world.rank === 1) process.kill(process.pid, "SIGSTOP");
      console.log(pids[1], await world.barrier().catch((error) => error.message));
      throw new Error("gave up");`);
    const { code, stdout, stderr } = await runJob(2, source, {
      flags: ["--fault-tolerant", "--lease-seconds", "3"],
    });
    expect(stdout).toMatch(/^\d+ MPI_ERR_PROC_FAILED: rank 1 on .* has been silent for 3 s/);
    expect(isAlive(parseInt(stdout))).toBe(false);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/rank 0 failed\nError: gave up/)]);
  });
});

describeWith(
  "redis-server",
  ["redis-server", "--version"],
  "apt-get install redis-server",
)("the soak", () => {
  slowTest("ends each of a few runs with the right answer or a named cause", async () => {
    const flags = ["--runs", "12", "--seed", "1", "--parallel", "4", "--lease-seconds", "4"];
    const { code, stdout, stderr } = await startProcess(process.execPath, ["test/soak/main.mjs", ...flags])
      .finished;
    expect(stdout + stderr).toMatch(
      /^12 runs from seed 1: [1-9]\d* ended with the right answer, [1-9]\d* with a named cause, 0 otherwise\n$/,
    );
    expect(code).toBe(0);
  });
});
