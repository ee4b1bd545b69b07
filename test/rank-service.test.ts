import { join } from "node:path";
import { connect, float64, freePorts, health, TOKEN } from "./support/clients";
import { slowTest } from "./support/depth";
import { eventually, program, rankwire, scratchFolder, startRankwire } from "./support/launch";

const serving = (address: string, name = "") =>
  eventually(async () => (await health(address, name)) === "SERVING", `${address} serves "${name}"`);

slowTest(
  "ranks wait for the coordinator, form anew after a rank dies, and outlive the coordinator",
  async () => {
    const port = await freePorts(4);
    const [first, second, head, shard] = [0, 1, 2, 3].map((offset) => `127.0.0.1:${port + offset}`);
    const access = ["--token-file", join(scratchFolder({ token: `\ufeff${TOKEN}\r\n` }), "token")];
    const startHead = () => startRankwire(["coordinator", "--listen", head, "--window", shard, ...access]);
    const startRank = (index: number) =>
      startRankwire(["rank", "--coordinator", head, "--client-listen", [first, second][index], ...access], {
        env: { JOB_COMPLETION_INDEX: String(index), RANKWIRE_SIZE: "2" },
      });
    const ranks = [startRank(0), startRank(1)];
    startRankwire(["window", "--listen", shard, ...access]);
    const clients = [connect(first), connect(second)];
    const formed = async () => {
      await Promise.all([serving(first), serving(second)]);
      await eventually(() => clients[1]("Info").catch(() => undefined), "the client has reconnected");
      const sums = await Promise.all(
        clients.map((call) => call("Allreduce", { op: "OP_SUM", data: float64(2) })),
      );
      expect(sums).toEqual([{ data: float64(4) }, { data: float64(4) }]);
      return (await clients[0]("Info")).generation;
    };
    const failureOfCallDuring = async (event: () => void) => {
      const before = (await clients[0]("Info")).nextSequence;
      const stuck = clients[0]("Barrier").catch((error) => error);
      await eventually(
        async () => (await clients[0]("Info")).nextSequence !== before,
        "the barrier has begun",
      );
      event();
      const { code, details } = await stuck;
      expect(code).toBe(10);
      return details;
    };

    await serving(first, "liveness");
    expect(await health(first)).toBe("NOT_SERVING");
    await expect(clients[0]("Info")).rejects.toMatchObject({ code: 14 });
    const coordinator = startHead();
    const generations = [await formed()];
    await Promise.all([serving(head), serving(shard)]);

    expect(await failureOfCallDuring(() => ranks[1].child.kill("SIGKILL"))).toMatch(
      /^MPI_ERR_PROC_FAILED.*rank 1/,
    );
    expect(await health(first)).toBe("NOT_SERVING");
    startRank(1);
    generations.push(await formed());

    expect(new Set(generations).size).toBe(2);

    coordinator.child.kill("SIGKILL");
    await coordinator.finished;
    startHead();
    await Promise.all(clients.map((call) => call("Dup")));
    expect((await clients[0]("Info")).generation).toBe(generations[1]);

    expect(await failureOfCallDuring(() => ranks[0].child.kill("SIGTERM"))).toMatch("stopped by SIGTERM");
    expect((await ranks[0].finished).code).toBe(0);
  },
);

test("with a program, ranks take their place from Slurm and exit with its code", async () => {
  const head = `127.0.0.1:${await freePorts(1)}`;
  const body = `console.log(world.rank, await world.allreduce(1, "sum"), process.argv[2]);`;
  const cwd = scratchFolder({ "p.ts": `${program(body)} process.exitCode = 5;` });
  startRankwire(["coordinator", "--listen", head]);
  const ranks = ["0", "1"].map((SLURM_PROCID) =>
    rankwire(["rank", "--coordinator", head, "p.ts", "--x"], {
      cwd,
      env: { SLURM_PROCID, SLURM_NTASKS: "2" },
    }),
  );
  expect(await Promise.all(ranks)).toMatchObject(
    [0, 1].map((rank) => ({ code: 5, stdout: `${rank} 2 --x\n` })),
  );
});

test("SIGTERM ends a program", async () => {
  const cwd = scratchFolder({
    "p.ts": program(`console.log("up"); await new Promise((r) => setTimeout(r, 1e6));`),
  });
  const rank = startRankwire(["rank", "p.ts"], { cwd });
  await rank.waitFor(/up/);
  rank.child.kill("SIGTERM");
  expect((await rank.finished).code).toBe(143);
});
