import { once } from "node:events";
import { setImmediate as turn } from "node:timers/promises";
import { runWorld } from "../../../../test/support/world";
import { parallelMap } from ".";

function counter() {
  const state = { taken: 0, closed: false };
  function* count() {
    try {
      for (;;) yield state.taken++;
    } finally {
      state.closed = true;
    }
  }
  return Object.assign(state, { source: count() });
}

/** The values that a loop gets, and then what it throws. */
async function drain(results) {
  const got = [];
  try {
    for await (const { value } of results) got.push(value);
  } catch (error) {
    got.push(error);
  }
  return got;
}

describe.each([1, 2, 5])("on %d ranks", (size) => {
  test("rank 0 gets the results in order, with progress, apart from the program's messages", async () => {
    const items = Array.from({ length: 40 }, (_, index) => index * 3);
    const progress = [];
    const results = await runWorld({ size }, async (world) => {
      const own = world.recv();
      const got = [];
      const work = async (item, { index }) => {
        for (let turns = item % 7; turns > 0; turns--) await turn();
        return item + index;
      };
      const onProgress = (state) => progress.push(state);
      for await (const result of parallelMap(world, world.rank === 0 ? items : undefined, work, {
        onProgress,
      }))
        got.push(result);
      await world.send("own", { dest: world.rank });
      expect((await own).data).toBe("own");
      expect(await drain(parallelMap(world, [], work))).toEqual([]);
      return got;
    });
    expect(results).toEqual([
      items.map((item, index) => ({ item, index, value: 4 * index })),
      ...Array(size - 1).fill([]),
    ]);
    expect(progress).toEqual(items.map((_, index) => ({ done: index + 1, total: 40 })));
  });

  test("a break closes an endless source, and tells the running tasks", async () => {
    const numbers = counter();
    let running = 0;
    await runWorld({ size }, async (world) => {
      const work = async (item, { signal }) => {
        running++;
        if (item > 9 && !signal.aborted) await once(signal, "abort");
        running--;
      };
      for await (const { item } of parallelMap(world, numbers.source, work)) if (item === 9) break;
      if (world.rank === 0) expect([numbers.closed, running]).toEqual([true, 0]);
      await world.barrier();
    });
  });

  test("a failure comes in its turn, with the worker's error as its cause", async () => {
    class Refused extends Error {
      name = "Refused";
      status = 403;
    }
    function* broken() {
      yield* [0, 1];
      throw new Error("no more");
    }
    await runWorld({ size }, async (world) => {
      const failing = (fail) =>
        drain(parallelMap(world, counter().source, (item) => (item === 2 ? fail() : item)));
      const outcomes = [
        await failing(() => Promise.reject(new RangeError("too far"))),
        await failing(() => Promise.reject(new Refused("not you"))),
        await failing(() => Symbol()),
        await drain(parallelMap(world, broken(), (item) => item)),
        await drain(parallelMap(world, [0, 1, Symbol()], (item) => item)),
      ];
      if (world.rank > 0) return expect(outcomes.flat()).toEqual([]);
      expect(outcomes.map((got) => got.slice(0, -1))).toEqual(Array(5).fill([0, 1]));
      const [range, refused, result, source, item] = outcomes.map((got) => got.at(-1));
      expect(range.message).toMatch(/^MPI_ERR_OTHER: item 2 failed on rank \d: too far$/);
      expect(range.cause.name).toBe("RangeError");
      expect(refused.cause).toMatchObject({
        name: "Refused",
        status: 403,
        stack: expect.stringContaining(__filename),
      });
      expect([result.cause.code, source.message, item.code]).toEqual([
        "MPI_ERR_TYPE",
        "no more",
        "MPI_ERR_TYPE",
      ]);
    });
  });

  test("a source that stalls holds up neither a break nor a signal", async () => {
    async function* stalled() {
      yield 1;
      await new Promise(() => undefined);
    }
    await runWorld({ size }, async (world) => {
      for await (const { value } of parallelMap(world, stalled(), String)) if (value === "1") break;
      const stop = new AbortController();
      const options = { signal: stop.signal, onProgress: () => setImmediate(() => stop.abort("enough")) };
      const last = (await drain(parallelMap(world, stalled(), String, options))).at(-1);
      expect(last.code ?? last).toBe(world.rank === 0 ? "enough" : "MPI_ERR_REVOKED");
      await world.barrier();
    });
  });
});

test("a timer can end a map on one rank that never waits", async () => {
  const [got] = await runWorld({ size: 1 }, (world) =>
    drain(parallelMap(world, Array(200_000).keys(), String, { signal: AbortSignal.timeout(5) })),
  );
  expect(got.at(-1).name).toBe("TimeoutError");
});

test("free ranks work past a slow item, as far as `ahead` allows", async () => {
  const numbers = counter();
  let release;
  const slow = new Promise((resolve) => (release = resolve));
  let takenMeanwhile;
  const onProgress = async ({ done }) => {
    if (done !== 5) return;
    for (let turns = 0; turns < 20; turns++) await turn();
    takenMeanwhile = numbers.taken;
    release();
  };
  await runWorld({ size: 3 }, async (world) => {
    for await (const { index } of parallelMap(world, numbers.source, (item) => item || slow, {
      ahead: 6,
      onProgress,
    })) {
      expect(index).toBe(0);
      break;
    }
  });
  expect(takenMeanwhile).toBe(6);
});

test("unordered results overtake a slow item", async () => {
  let release;
  const slow = new Promise((resolve) => (release = resolve));
  const order = [];
  await runWorld({ size: 3 }, async (world) => {
    for await (const { index } of parallelMap(world, [0, 1, 2, 3], (item) => item || slow, {
      ordered: false,
    }))
      if (order.push(index) === 3) release();
  });
  expect(order).toEqual([1, 2, 3, 0]);
});

test("wrong arguments are refused at the call", async () => {
  await runWorld({ size: 1 }, (world) => {
    expect(() => parallelMap(world, 5, String)).toThrow(/^MPI_ERR_ARG.*iterable/);
    expect(() => parallelMap(world, [], "sum")).toThrow(/^MPI_ERR_ARG.*function/);
    expect(() => parallelMap(world, [], String, { ahead: 0 })).toThrow(/^MPI_ERR_ARG: `ahead`/);
  });
});
