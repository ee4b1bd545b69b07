import { setTimeout as sleep } from "node:timers/promises";
import { NATIVE_TYPES } from "../../../test/support/element-types";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";

const one = Int32Array.of(1);

describeOnBothStores("fence", (runWorld) => {
  test.each([1, 2, 5])("a ring of puts, accumulates and stores on %i ranks", async (size) => {
    const seen = await runWorld({ size }, async (world) => {
      const next = (world.rank + 1) % size;
      const win = await world.createWindow(Float64Array.of(0, 10, 0));
      await win.fence({ noPrecede: true });
      await win.put(Float64Array.of(world.rank + 1), { target: next });
      await win.accumulate(Float64Array.of(1), "sum", { target: 0, offset: 1 });
      win.local[2] = 100 + world.rank;
      await win.fence({ noPut: true });
      const stored = win.get({ target: next, offset: 2, count: 1 });
      await win.fence({ noSucceed: true, noStore: true });
      await win.free();
      return [...win.local, ...(await stored)];
    });
    expect(seen).toEqual(
      seen.map((_, rank) => [rank || size, rank ? 10 : 10 + size, 100 + rank, 100 + ((rank + 1) % size)]),
    );
  });

  test.each([true, false])(
    "a put is held until a slow target reaches the opening fence (awaited: %p)",
    async (awaited) => {
      const seen = await runWorld({ size: 2 }, async (world) => {
        const win = await world.createWindow(new Int32Array(1));
        if (world.rank === 1) {
          await sleep(30);
          await win.sync();
          expect(win.local[0]).toBe(0);
          win.local[0] = 5;
        }
        const opening = win.fence({ noPrecede: true });
        if (awaited) await opening;
        if (world.rank === 0) await win.accumulate(Int32Array.of(2), "prod", { target: 1 });
        await Promise.all([opening, win.fence()]);
        await win.free();
        return win.local[0];
      });
      expect(seen).toEqual([0, 10]);
    },
  );

  test("fences that are not awaited keep their order, and each ends after its gets", async () => {
    await runWorld({ size: 3, seed: 4 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      const checks = [win.fence()];
      for (let round = 1; round <= 10; round++) {
        const into = new Int32Array(1);
        checks.push(win.accumulate(one, "sum", { target: 1 }), win.fence());
        void win.get({ target: 1, into });
        checks.push(win.fence().then(() => expect(into[0]).toBe(3 * round)));
      }
      await Promise.all([...checks, win.free()]);
    });
  });

  test.each(NATIVE_TYPES.map((type) => [type.name, type.Array]))(
    "stores and puts in neighbouring elements of a %s both survive",
    async (name, Array) => {
      const of = (value) => (name.startsWith("Big") ? BigInt(value) : value);
      await runWorld({ size: 2 }, async (world) => {
        const win = await world.createWindow(new Array(80).subarray(3, 73));
        await win.fence();
        for (let offset = 0; offset < 70; offset += 2) {
          win.local[offset] = of(1);
          await win.put(Array.of(of(2)), { target: 1 - world.rank, offset: offset + 1 });
        }
        await win.fence();
        const expected = new Array(70).map((_, index) => of(1 + (index % 2)));
        expect(win.local).toEqual(expected);
        expect(await win.get({ target: world.rank })).toEqual(expected);
        await win.fence();
        await win.free();
      });
    },
  );

  test("a store of -0 is published, and an untouched NaN erases no put", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(Float64Array.of(0, NaN));
      await win.fence();
      await win.getAccumulate(Float64Array.of(7), "replace", { target: 1 - world.rank, offset: 1 });
      await world.dup();
      win.local[0] = -0;
      await win.fence();
      expect([...(await win.get({ target: 1 - world.rank }))]).toEqual([-0, 7]);
      await win.fence();
      await win.free();
    });
  });

  test("noStore is trusted, and the store goes out with the next fence", async () => {
    await runWorld({ size: 1 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1));
      win.local[0] = 3;
      await win.fence({ noStore: true });
      expect(await win.fetchAndOp(0, "noop", { target: 0 })).toBe(0);
      await win.fence();
      expect(await win.fetchAndOp(0, "noop", { target: 0 })).toBe(3);
      await win.fence();
      await win.free();
    });
  });

  test.each(["noPrecede", "noSucceed"])(
    "ranks that disagree on %s all fail, and can go on",
    async (assertion) => {
      await runWorld({ size: 3 }, async (world) => {
        const win = await world.allocateWindow(Int32Array, 1);
        expect(await failureOf(win.fence({ [assertion]: world.rank === 2 }))).toMatch(
          `MPI_ERR_RMA_SYNC: rank 2 asserted ${assertion} at fence 0 of world.window0, but rank 0 did not`,
        );
        await win.fence();
        await win.free();
      });
    },
  );

  test("a write to a rank that asserted noPut is refused, and a get is not", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(Int32Array.of(4));
      await win.fence({ noPut: world.rank === 1 });
      expect(await failureOf(win.put(one, { target: 1 }))).toMatch(
        /^MPI_ERR_RMA_SYNC.*rank 1, which asserted noPut/,
      );
      expect(await win.get({ target: 1 })).toEqual(Int32Array.of(4));
      await win.accumulate(one, "sum", { target: 0 });
      await win.fence();
      expect(win.local[0]).toBe(world.rank === 0 ? 6 : 4);
      await win.free();
    });
  });

  test("a put that ran ahead of a fence with noPut fails every rank", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      const opening = failureOf(win.fence({ noPut: world.rank === 1 }));
      if (world.rank === 0) await win.put(one, { target: 1 });
      await opening;
      expect(await failureOf(win.fence())).toMatch(/^MPI_ERR_RMA_SYNC.*asserted noPut/);
    });
  });

  test("a free against a fence names both calls", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      expect(await failureOf(world.rank === 0 ? win.fence() : win.free())).toMatch(
        /^MPI_ERR_NOT_SAME.*rank 0 called fence, but rank 1 called free/,
      );
    });
  });

  test("an aborted fence revokes the window, and leaves no rank waiting", async () => {
    const failures = await runWorld({ size: 3 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      await world.dup();
      const controller = new AbortController();
      if (world.rank === 0) setTimeout(() => controller.abort(new Error("enough")), 10);
      const failure = world.rank === 2 ? "" : await failureOf(win.fence({ signal: controller.signal }));
      await world.dup();
      return failure;
    });
    expect(failures).toEqual(["enough", expect.stringMatching(/^MPI_ERR_REVOKED.*rank 0 aborted fence/), ""]);
  });
});
