import { seededRandom } from "../../../../lib/random";
import { outcomeOf, runWatched } from "../../../../test/support/watched-world";
import { TINY } from "../../../../test/support/world";

const FAILED = "MPI_ERR_PROC_FAILED";

/** The survivors' results, after checking that only the victims saw the job fail. */
async function survivors(size, victims, program, options = {}) {
  const settings = { faultTolerant: true, ...options.settings };
  const { results, failures, warnings } = await runWatched({ size, ...options, settings }, program);
  const alive = [...failures.keys()].filter((rank) => !victims.includes(rank));
  expect(alive.map((rank) => failures[rank])).toEqual(alive.map(() => undefined));
  expect(warnings).toEqual([]);
  return alive.map((rank) => results[rank]);
}

describe("when a rank of a fault-tolerant job dies", () => {
  test("pending and later calls that involve it fail, and the others go on", async () => {
    const results = await survivors(3, [2], async (world, { kill, sleep }) => {
      if (world.rank === 2) return sleep(2, 3).then(() => kill(2));
      const peer = 1 - world.rank;
      const fromPeer = world.recv({ source: peer, tag: 1 });
      const calls = () => [
        world.recv({ source: 2 }),
        world.recv({ tag: 5 }),
        world.probe({ source: 2 }),
        world.ssend(0, { dest: 2 }),
        world.allreduce(1, "sum"),
      ];
      const pending = await Promise.all(calls().map(outcomeOf));
      const later = await Promise.all([...calls(), world.iprobe({ source: 2 })].map(outcomeOf));
      await world.send(world.rank, { dest: peer, tag: 1 });
      return [new Set([...pending, ...later]), world.failedRanks, world.revoked, (await fromPeer).data];
    });
    expect(results).toEqual([1, 0].map((peer) => [new Set([FAILED]), [2], false, peer]));
  });

  test("its whole messages can still be received, and its RTSs fail", async () => {
    const [result] = await survivors(2, [1], async (world, { kill }) => {
      if (world.rank === 1) {
        await world.send("last words", { dest: 0, tag: 1 });
        void outcomeOf(world.ssend("never", { dest: 0, tag: 2 }));
        await world.ssend(0, { dest: 0, tag: 3 });
        return kill(1);
      }
      await world.recv({ source: 1, tag: 3 }).catch(() => undefined);
      await outcomeOf(world.recv({ source: 1, tag: 4 }));
      return [
        (await world.recv({ source: 1, tag: 1 })).data,
        await outcomeOf(world.recv({ source: 1, tag: 2 })),
      ];
    });
    expect(result).toEqual(["last words", FAILED]);
  });

  test("a receive from any source waits again once the failure is acknowledged", async () => {
    const [master] = await survivors(3, [2], async (world, { kill }) => {
      if (world.rank === 2) return kill(2);
      if (world.rank === 1) return world.recv({ source: 0 }).then(() => world.send("work", { dest: 0 }));
      const seen = [await outcomeOf(world.recv()), world.acknowledgeFailures()];
      const next = world.recv();
      await world.send("go", { dest: 1 });
      return [...seen, (await next).data];
    });
    expect(master).toEqual([FAILED, [2], "work"]);
  });

  test("a communicator without it is untouched", async () => {
    const results = await survivors(4, [3], async (world, { kill }) => {
      const pair = await world.split({ color: world.rank >> 1 });
      await world.agree(true);
      if (world.rank === 3) return kill(3);
      await world.agree(true);
      return [await outcomeOf(pair.barrier()), pair.failedRanks];
    });
    expect(results).toEqual([
      ["ok", []],
      ["ok", []],
      [FAILED, [1]],
    ]);
  });

  test("during agreement, and another after recovery: survivors agree, and recovery works twice", async () => {
    const results = await survivors(5, [1, 3], async (world, { kill, sleep }) => {
      if (world.rank === 1) return sleep(1, 3).then(() => kill(1));
      const flags = await world.agree(0xff ^ (1 << world.rank));
      const four = await world.shrink();
      const sumOfFour = await four.allreduce(world.rank, "sum");
      await four.agree(true);
      if (world.rank === 3) return kill(3);
      await outcomeOf(four.barrier());
      four.revoke();
      const three = await four.shrink();
      return [
        flags,
        sumOfFour,
        three.rank,
        await three.allgather(world.rank),
        world.failedRanks,
        four.failedRanks,
      ];
    });
    expect(results).toEqual([0, 1, 2].map((rank) => [0b11100010, 9, rank, [0, 2, 4], [1, 3], [2]]));
  });

  test("finalize does not wait for it", async () => {
    const program = (world, { kill, sleep }) => (world.rank === 1 ? sleep(1, 5).then(() => kill(1)) : "done");
    expect(await survivors(3, [1], program)).toEqual(["done", "done"]);
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])("at any moment of a run of collectives (seed %i)", async (seed) => {
    const random = seededRandom(seed);
    const victims = [seed % 5, (seed + 2) % 5];
    const turns = victims.map(() => Math.floor(random() * 400));
    const program = async (world, { kill }) => {
      const die = async () => {
        for (let turn = turns[victims.indexOf(world.rank)]; turn > 0; turn--) await new Promise(setImmediate);
        void kill(world.rank);
      };
      if (victims.includes(world.rank)) void die();
      let team = world;
      const counts = [];
      while (team.size > 3 || counts.at(-1) !== 3) {
        const sums = await team.allreduce(new Int32Array(50).fill(1), "sum").catch(() => undefined);
        if (await team.agree(sums !== undefined)) {
          expect(sums).toEqual(new Int32Array(50).fill(team.size));
          counts.push(sums[0]);
        } else team = await team.shrink();
      }
      return counts;
    };
    const [first, ...others] = await survivors(5, victims, program, { seed, settings: TINY });
    expect(others).toEqual([first, first]);
  });
});

describe("in any job", () => {
  test("revoke fails the calls of all ranks, but not an agreement under way", async () => {
    const results = await survivors(3, [], async (world, { sleep }) => {
      const agreed = world.agree(world.rank !== 1);
      if (world.rank === 0) await sleep(0, 3).then(() => world.revoke());
      const outcome = await outcomeOf(world.recv());
      return [outcome, world.revoked, await agreed, await (await world.shrink()).allreduce(1, "sum")];
    });
    expect(results).toEqual(new Array(3).fill(["MPI_ERR_REVOKED", true, false, 3]));
  });

  test("an agreement outlasts a revoke by a rank that has not joined it yet", async () => {
    const results = await survivors(2, [], async (world, { sleep }) => {
      if (world.rank === 0) await sleep(0, 3).then(() => world.revoke());
      return world.agree(true);
    });
    expect(results).toEqual([true, true]);
  });

  test("agree against shrink is MPI_ERR_NOT_SAME, and a bad flag is refused", async () => {
    const results = await survivors(2, [], async (world) => [
      await outcomeOf(world.agree(0.5)),
      await outcomeOf(world.rank ? world.agree(true) : world.shrink()),
    ]);
    expect(results).toEqual(new Array(2).fill(["MPI_ERR_ARG", "MPI_ERR_NOT_SAME"]));
  });

  test("a signal ends only its own rank's wait for an agreement", async () => {
    const results = await survivors(2, [], (world) =>
      world.rank ? world.agree(true) : outcomeOf(world.agree(false, { signal: AbortSignal.abort() })),
    );
    expect(results).toEqual(["AbortError", false]);
  });
});

test("without the mode, one death ends the job for all", async () => {
  const { failures } = await runWatched({ size: 3 }, (world, { kill }) =>
    world.rank === 1 ? kill(1) : world.barrier(),
  );
  expect([failures[0], failures[2]]).toEqual(
    new Array(2).fill(`${FAILED}: rank 1 on host ended before the job did`),
  );
});
