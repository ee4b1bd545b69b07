// Jobs that start again, outlive their coordinator, and grow, as real processes.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byDepth, slowTest } from "./support/depth";
import { middleAfter } from "./support/jacobi";
import {
  eventually,
  isAlive,
  program,
  rankwire,
  ROOT,
  runJob,
  scratchFolder,
  startJob,
  startRankwire,
} from "./support/launch";

const TOKEN = { RANKWIRE_TOKEN: "the-token-of-this-test" };
const ATTEMPT = "Number(process.env.RANKWIRE_ATTEMPT)";
const REGROW = join(ROOT, "examples", "regrow.ts");

const endsOf = (ranks) => Promise.all(ranks.map(({ finished }) => finished));
const fileOf = (source: string) => join(scratchFolder({ "program.ts": source }), "program.ts");

async function startHosts(env = {}) {
  const startAt = async (listen: string) => {
    const coordinator = startRankwire(["coordinator", "--listen", listen], { env: TOKEN });
    const [[address]] = await coordinator.waitFor(/127\.0\.0\.1:\d+/);
    return { ...coordinator, address };
  };
  const hosts = {
    coordinator: await startAt("127.0.0.1:0"),
    start: (...args: string[]) =>
      startRankwire(["rank", "--coordinator", hosts.coordinator.address, ...args], {
        env: { ...TOKEN, ...env },
      }),
    startRank: (rank: number, size: number, ...args: string[]) =>
      hosts.start(`--rank=${rank}`, `--size=${size}`, `--node=node-${rank}`, ...args),
    async killCoordinator() {
      hosts.coordinator.child.kill("SIGKILL");
      await hosts.coordinator.finished;
    },
    async restartCoordinator() {
      hosts.coordinator = await startAt(hosts.coordinator.address);
    },
    status: async () =>
      (await rankwire(["status", "--coordinator", hosts.coordinator.address], { env: TOKEN })).stdout,
  };
  return hosts;
}

/** Code that waits until the test opens the gate. */
function gate() {
  const path = join(scratchFolder(), "open");
  const isShut = `!require("fs").existsSync(${JSON.stringify(path)})`;
  return {
    wait: `while (${isShut}) await new Promise((wake) => setTimeout(wake, 20));`,
    spin: `while (${isShut});`,
    open: () => writeFileSync(path, ""),
  };
}

describe("rankwire run --restarts", () => {
  test("starts all ranks again until they succeed", async () => {
    const source =
      program(`await world.barrier(); if (world.rank === 1 && ${ATTEMPT} === 0) throw new Error("once");
      await world.barrier(); console.log(${ATTEMPT});`);
    const { code, lines, stderr } = await runJob(2, source, { flags: ["--restarts", "3"] });
    expect({ code, lines }).toEqual({ code: 0, lines: ["1", "1"] });
    expect(stderr).toMatch(/Error: once[^]*\nrankwire: restart 1 of 3\n$/);
  });

  slowTest("gives up with the last attempt's code, also for a failure after finalize", async () => {
    const { code, stderr } = await runJob(2, `${program("")} process.exit(7 + ${ATTEMPT});`, {
      flags: ["--restarts", "2"],
    });
    expect([code, stderr.match(/restart \d/g)]).toEqual([9, ["restart 1", "restart 2"]]);
  });

  slowTest("does not restart a job that a signal or its time limit has ended", async () => {
    const source = program(`console.log("in"); setInterval(() => {}, 99); await world.recv();`);
    const job = startJob(1, source, { flags: ["--restarts", "2"] });
    await job.waitFor(/in/);
    job.child.kill("SIGINT");
    expect(await job.finished).toMatchObject({ code: 130, stderr: "" });
    const late = await runJob(1, source, { flags: ["--restarts", "2", "--timeout", "1s"] });
    expect([late.code, late.stderr.includes("restart")]).toEqual([124, false]);
  });
});

describe("rankwire rank --restarts", () => {
  slowTest("restarts all ranks when one fails after finalize, and ends all with its own error", async () => {
    const hosts = await startHosts();
    const file = fileOf(`${program(`console.log("computed");`)}
      if (process.env.RANKWIRE_RANK === "0") require("fs").writeFileSync("/no/such/folder", "");`);
    const ends = await endsOf([0, 1].map((rank) => hosts.startRank(rank, 2, "--restarts=1", file)));
    for (const { code, stdout, stderr } of ends) {
      expect({ code, stdout }).toEqual({ code: 1, stdout: "computed\ncomputed\n" });
      expect(stderr).toMatch(/the job has failed: rank 0 on .* \(node node-0\) exited with code 1: .*ENOENT/);
    }
    expect(await hosts.status()).toMatch(/^job default: failed, 2 ranks\nrank 0 .*ENOENT/);
  });

  slowTest("waits for a late rank beyond the join timeout, says for whom, and uses no restart", async () => {
    const hosts = await startHosts({ RANKWIRE_JOIN_TIMEOUT_SECONDS: "8" });
    const file = fileOf(program(`console.log(${ATTEMPT});`));
    const first = hosts.startRank(0, 2, "--restarts=1", file);
    await first.waitFor(/waiting for rank 1 to start/);
    const ends = await endsOf([first, hosts.startRank(1, 2, "--restarts=1", file)]);
    expect(ends).toMatchObject(new Array(2).fill({ code: 0, stdout: "0\n" }));
    await hosts.coordinator.waitFor(/every rank has exited with success/);
    expect(await hosts.status()).toBe("job default: succeeded, 2 ranks\n");
  });

  slowTest(
    "keeps its count of restarts at a new coordinator, kills a rank that never yields, and runs threads",
    async () => {
      const hosts = await startHosts({ RANKWIRE_GRACE_SECONDS: "0.3", RANKWIRE_RANKS_PER_PROCESS: "2" });
      const { wait, open } = gate();
      const file = fileOf(
        program(`await world.barrier(); if (world.rank === 0) console.log("attempt", ${ATTEMPT});
      if (${ATTEMPT} === 1) { ${wait} await world.dup(); }
      await world.barrier(); if (world.rank === 0) await world.abort(5); for (;;);`),
      );
      const ranks = [0, 2].map((rank) => hosts.startRank(rank, 3, "--restarts=1", file));
      await ranks[0].waitFor(/attempt 1/);
      await hosts.killCoordinator();
      open();
      await hosts.restartCoordinator();
      const ends = await endsOf(ranks);
      expect(ends).toMatchObject([{ code: 5, stdout: "attempt 0\nattempt 1\n" }, { code: 5 }]);
      expect(ends[1].stderr).toMatch(
        /killed rank 2 at the end of the grace period[^]*failed: rank 0 called abort\(5\)/,
      );
    },
  );

  slowTest(
    "names the node of a rank that is lost, leaves no process, and tells a late pod the outcome",
    async () => {
      const hosts = await startHosts({ RANKWIRE_RUN_ID: "first" });
      const file = fileOf(
        program(`console.log("pid", process.pid); setInterval(() => {}, 99); await world.recv();`),
      );
      const ranks = [0, 1].map((rank) => hosts.startRank(rank, 2, "--restarts=0", file));
      const [[, pid]] = await ranks[1].waitFor(/pid (\d+)/);
      ranks[1].child.kill("SIGKILL");
      const failed = { code: 1, stderr: expect.stringContaining("lost rank 1 on node node-1") };
      expect(await ranks[0].finished).toMatchObject(failed);
      await eventually(() => !isAlive(Number(pid)));
      expect(await hosts.startRank(1, 2, "--restarts=0", file).finished).toMatchObject({
        ...failed,
        stdout: "",
      });
    },
  );

  slowTest(
    "has the replacement in a fault-tolerant job join, and holds each process until it is let go",
    async () => {
      const holdFile = join(scratchFolder(), "hold");
      const hosts = await startHosts({ RANKWIRE_FAULT_TOLERANT: "1", RANKWIRE_HOLD_FILE: holdFile });
      const start = (rank) => hosts.startRank(rank, 2, "--restarts=0", REGROW, "--kill=1", "--wait-for=2");
      const [first, victim] = [0, 1].map(start);
      await first.waitFor(/1 ranks/);
      victim.child.kill("SIGTERM");
      const ranks = [first, start(1)];
      await Promise.all(ranks.map((rank) => rank.waitFor(/stays until this file is removed/)));
      expect([existsSync(holdFile), first.child.exitCode]).toEqual([true, null]);
      rmSync(holdFile);
      const answer = expect.stringContaining(`= ${middleAfter(200)} after 200 sweeps, on 2 ranks`);
      expect(await endsOf(ranks)).toMatchObject([{ code: 0, stdout: answer }, { code: 0 }]);
    },
  );

  slowTest.each([
    [["--restarts=1", REGROW], /--restarts needs --coordinator and --rank/],
    [["--restarts=1"], /--restarts needs a program/],
    [["--join", REGROW], /--join needs the job's coordinator/],
  ])("refuses %j", async (args, message) => {
    expect(await rankwire(["rank", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
  });
});

describe("a job whose coordinator is away", () => {
  slowTest("goes on, and finishes the calls that waited once a new one is there", async () => {
    const hosts = await startHosts();
    const { wait, open } = gate();
    const file = fileOf(
      program(`const before = await world.dup(); console.log("in"); ${wait}
      console.log("alone", await before.allreduce(1, "sum"));
      const after = await world.dup();
      console.log("back", await after.allreduce(2, "sum"), await after.agree(true));`),
    );
    const ranks = [0, 1].map((rank) => hosts.startRank(rank, 2, file));
    await Promise.all(ranks.map((rank) => rank.waitFor(/in/)));
    await hosts.killCoordinator();
    open();
    await ranks[0].waitFor(/alone 2/);
    await hosts.restartCoordinator();
    expect(await endsOf(ranks)).toMatchObject(
      new Array(2).fill({ code: 0, stdout: "in\nalone 2\nback 4 true\n", stderr: "" }),
    );
  });

  slowTest(
    "waits for a rank that computes for many leases, and still finds a deadlock afterwards",
    async () => {
      const hosts = await startHosts({ RANKWIRE_LEASE_SECONDS: "2" });
      const { spin, open } = gate();
      const file = fileOf(
        program(
          `await world.barrier(); console.log("in"); if (world.rank === 1) ${spin} await world.recv();`,
        ),
      );
      const ranks = [0, 1].map((rank) => hosts.startRank(rank, 2, file));
      await ranks[1].waitFor(/in/);
      await hosts.killCoordinator();
      await hosts.restartCoordinator();
      const end = Date.now() + 6000;
      await eventually(async () => Date.now() > end);
      expect(await hosts.status()).toBe("job default: resuming, 2 ranks\nwaiting for rank 1 to come back\n");
      open();
      expect(await endsOf(ranks)).toMatchObject(
        new Array(2).fill({ code: 1, stderr: expect.stringMatching(/deadlock/i) }),
      );
    },
  );
});

describe("a rank that is started with --join", () => {
  slowTest("is taken in by a solver that has shrunk, which gets the serial answer", async () => {
    const hosts = await startHosts();
    const args = [REGROW, "--sweeps=40", "--kill=0", "--wait-for=2"];
    const ranks = [0, 1].map((rank) => hosts.startRank(rank, 2, "--fault-tolerant", ...args));
    await ranks[1].waitFor(/1 ranks/);
    const answer = `: 2 ranks\nu(1/2) = ${middleAfter(40)} after 40 sweeps, on 2 ranks\n`;
    expect(await endsOf([ranks[1], hosts.start("--join", ...args)])).toMatchObject([
      { code: 0, stdout: expect.stringContaining(answer), stderr: "" },
      { code: 0, stdout: "", stderr: "" },
    ]);
  });

  test.each(byDepth({ quick: [[[]]], full: [[[]], [["--fault-tolerant"]]] }))(
    "takes items of a running sweep, with %j",
    async (flags) => {
      const hosts = await startHosts();
      const file = fileOf(`import { parallelMap, run } from "rankwire";
      await run(async (world) => {
        let [sum, count, isHelped] = [0, 0, false];
        const items = (function* () { while (!isHelped) yield count++; })();
        const work = (n) => new Promise((wake) => setTimeout(wake, 20, { n, joined: world.joined }));
        for await (const { value } of parallelMap(world, items, work)) [sum, isHelped] = [sum + value.n, isHelped || value.joined];
        if (world.rank === 0) console.log(sum === (count * (count - 1)) / 2);
      });`);
      const ranks = [0, 1].map((rank) => hosts.startRank(rank, 2, ...flags, file));
      const ends = await endsOf([...ranks, hosts.start("--join", file)]);
      expect(ends).toMatchObject(["true\n", "", ""].map((stdout) => ({ code: 0, stdout, stderr: "" })));
    },
  );

  slowTest("exchanges large messages as threads, and is named in a deadlock", async () => {
    const hosts = await startHosts();
    const file = fileOf(
      program(`let team = world;
      while (team.size < 3) team = await new Promise((wake) => setTimeout(wake, 50)).then(() => team.grow());
      console.log((await team.allreduce(new Float64Array(2 ** 20).fill(1), "sum")).at(-1));
      if (team.rank === 2) await team.recv({ source: 0 }); else await team.barrier();`),
    );
    const ends = await endsOf([
      hosts.startRank(0, 1, file),
      hosts.start("--join", "--ranks-per-process=2", file),
    ]);
    expect(ends).toMatchObject([
      { code: 1, stdout: "3\n" },
      { code: 1, stdout: "3\n3\n" },
    ]);
    expect(ends[0].stderr).toMatch(/deadlock[^]*rank 2/i);
  });

  slowTest("is told when the job ends without it, or does not run", async () => {
    const hosts = await startHosts();
    const { wait, open } = gate();
    const file = fileOf(program(wait));
    const ranks = [hosts.startRank(0, 1, file), hosts.start("--join", file)];
    await eventually(async () => (await hosts.status()).includes("ranks that wait to join: 1"));
    open();
    expect(await endsOf(ranks)).toMatchObject([
      { code: 0 },
      { code: 1, stderr: expect.stringMatching("ended before it took this rank in") },
    ]);
    const lost = await hosts.start("--join", "--job=typo", "--join-timeout-seconds=0.2", file).finished;
    expect(lost).toMatchObject({
      code: 1,
      stderr: expect.stringMatching('no job "typo" has run within 0.2 s'),
    });
  });
});
