import { causeOf, outcomeOf, runWatched } from "../../../test/support/watched-world";

const floats = (count) => new Float64Array(count);

describe.each([1, 2])("ranks that disagree (seed %i)", (seed) => {
  const failureOf = async (size, program) => causeOf(await runWatched({ size, seed }, program));

  test.each([
    [
      "allreduce of 4 elements on one rank and 1,000 elsewhere",
      (world) => world.allreduce(floats(world.rank === 1 ? 4 : 1000), "sum"),
      [
        /rank 1 called allreduce\(Float64Array, count 4,/,
        /rank \d called allreduce\(Float64Array, count 1000,/,
      ],
    ],
    [
      "different collectives at one step",
      (world) => (world.rank === 1 ? world.barrier() : world.allreduce(1, "sum")),
      [/rank 1 called barrier\(\)/, /rank \d called allreduce\(/],
    ],
    ["the operator", (world) => world.allreduce(1, world.rank ? "sum" : "max"), [/op max/, /op sum/]],
    [
      "the type",
      (world) => world.allreduce(world.rank ? floats(2) : new Int32Array(2), "sum"),
      [/Int32Array/, /Float64Array/],
    ],
    [
      "the root, so that everybody waits",
      (world) => world.bcast(undefined, { root: (world.rank + 1) % world.size }),
      [/on the root/, /rank 0 called bcast\(root 1\)/, /rank 1 called bcast\(root 2\)/],
    ],
    [
      "the kind, so that everybody waits",
      (world) => (world.rank === 0 ? world.gather(0, { root: 0 }) : world.bcast(undefined, { root: 0 })),
      [/rank 0 called gather/, /rank 1 called bcast/],
    ],
    [
      "the root, so that nobody receives",
      (world) => world.bcast(floats(1), { root: world.rank }),
      [/on the root/, /rank (\d) called bcast\(.*root \1\), but rank (\d) called bcast\(.*root \2\)/],
    ],
  ])("on %s get MPI_ERR_NOT_SAME with both calls", async (_, program, patterns) => {
    const cause = await failureOf(3, program);
    for (const pattern of [/MPI_ERR_NOT_SAME/, ...patterns]) expect(cause).toMatch(pattern);
  });

  test("can catch the error when everybody waits, and end well", async () => {
    const ending = await runWatched({ size: 2, seed }, (world) =>
      outcomeOf(world.bcast(undefined, { root: 1 - world.rank })),
    );
    expect(ending.results).toEqual(["MPI_ERR_NOT_SAME", "MPI_ERR_NOT_SAME"]);
    expect(causeOf(ending)).toBeUndefined();
  });

  test("a rank skips a barrier and exits cleanly: the rest fail and name it, even with timers of their own", async () => {
    const cause = await failureOf(4, async (world, { sleep }) => {
      void sleep(world.rank, Infinity);
      if (world.rank !== 2) await world.barrier();
    });
    expect(cause).toMatch(/^MPI_ERR_NOT_SAME: rank 2 finalized without making collective 0 of world/);
  });

  test("a rank skips a fence and exits cleanly", async () => {
    const cause = await failureOf(2, async (world) => {
      const window = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await window.fence();
    });
    expect(cause).toMatch("rank 1 finalized without making fence 0 of world.window0");
  });

  test("a broadcast that only its root makes fails the job at finalize", async () => {
    const cause = await failureOf(2, (world) => world.rank === 0 && world.bcast(floats(1), { root: 0 }));
    expect(cause).toMatch(
      /rank 1 finalized without making collective 0 of world, which rank 0 made as bcast/,
    );
  });
});

describe("finalize", () => {
  test("reports messages never received and windows never freed, and cancels a pending receive", async () => {
    let receive;
    const ending = await runWatched({ size: 2 }, async (world) => {
      await world.allocateWindow(Int32Array, 3);
      if (world.rank === 0) await world.send(floats(1), { dest: 1, tag: 9 });
      else receive = outcomeOf(world.recv({ source: 0, tag: 5 }));
      await world.barrier();
    });
    expect(causeOf(ending)).toBeUndefined();
    expect(ending.warnings.sort()).toEqual([
      "finalize cancels calls that are still pending: recv on world, peer 0, tag 5",
      "messages were never received: Float64Array from rank 0 with tag 9 on world",
      "windows were never freed: world.window0 (Int32Array, 6 elements)",
    ]);
    expect(await receive).toBe("MPI_ERR_OTHER");
  });

  test("reports a message that is still on its way when all have finalized", async () => {
    const detour = (transport) => ({
      ...transport,
      send(peer, frame, departure) {
        const copy = Object.assign(frame.clone(), { bytes: frame.bytes?.slice() });
        setTimeout(() => transport.send(peer, copy), 50);
        setImmediate(() => departure?.departed());
      },
    });
    const ending = await runWatched(
      { size: 2, detour },
      (world) => world.rank === 0 && world.send(floats(1), { dest: 1 }),
    );
    expect(ending.warnings).toEqual([
      "messages were never received: Float64Array from rank 0 with tag 0 on world",
    ]);
  });
});
