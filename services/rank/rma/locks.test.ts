import { setTimeout as sleep } from "node:timers/promises";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";

const meet = (world) => world.dup();

describeOnBothStores("locks", (runWorld) => {
  /** `body` gets a window with one element a rank. */
  const withWindow = (size, body, seed = 1) =>
    runWorld({ size, seed }, async (world) => {
      const win = await world.createWindow(new Int32Array(1));
      const result = await body(win, world);
      await win.free();
      return result;
    });

  test("an exclusive unlock races shared locks, and no update is lost or seen half done", async () => {
    await withWindow(5, async (win, world) => {
      const add = async () => {
        const [old] = await win.get({ target: 0 });
        await win.put(Int32Array.of(old + 1), { target: 0 });
        await win.flush(0);
        await win.put(Int32Array.of(old + 2), { target: 0 });
      };
      const read = async () => expect((await win.get({ target: 0 }))[0] % 2).toBe(0);
      for (let turn = 0; turn < 15; turn++) {
        await win.withLock(0, add);
        await win.withLock(0, read, { shared: true });
        await win.lockAll();
        await read();
        await win.unlockAll();
      }
      await win.fence();
      if (world.rank === 0) expect(win.local[0]).toBe(5 * 15 * 2);
    });
  });

  test("shared locks are held together", async () => {
    const met = await withWindow(3, (win, world) => win.withLock(1, () => meet(world), { shared: true }));
    expect(met.map(({ size }) => size)).toEqual([3, 3, 3]);
  });

  test("a cancelled wait leaves the queue", async () => {
    await withWindow(3, async (win, world) => {
      if (world.rank === 0) await win.lock(0, { shared: true });
      await meet(world);
      if (world.rank === 1) {
        await expect(win.lock(0, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({
          name: "TimeoutError",
        });
        expect(await failureOf(win.unlock(0))).toMatch("call lock(0) first");
      }
      await meet(world);
      // It would stand behind rank 1's exclusive request, and rank 0 holds on until it is granted.
      if (world.rank > 0) await win.lock(0, { shared: true });
      await meet(world);
      await win.unlock(0);
    });
  });

  test("withLock unlocks when its body throws", async () => {
    await withWindow(2, async (win) => {
      const body = () => Promise.reject(new Error("mine"));
      expect(await failureOf(win.withLock(0, body))).toBe("mine");
      expect(await win.withLock(0, () => 7)).toBe(7);
    });
  });

  test("a flush completes a put at its target, and sync shows it", async () => {
    await withWindow(2, async (win, world) => {
      await win.lockAll();
      await win.put(Int32Array.of(world.rank + 1), { target: 1 - world.rank });
      await (world.rank === 0 ? win.flush(1) : win.flushAll());
      await meet(world);
      await win.sync();
      expect(win.local[0]).toBe(2 - world.rank);
      await win.unlockAll();
    });
  });

  test("a put does not stay in its batch while the origin waits for something else", async () => {
    await withWindow(2, async (win, world) => {
      await win.lockAll();
      if (world.rank === 0) await win.put(Int32Array.of(1), { target: 1 });
      else while (win.local[0] === 0) await win.sync();
      await meet(world);
      await win.unlockAll();
    });
  });

  test("a rank's lock on itself guards its loads and stores", async () => {
    await withWindow(3, async (win, world) => {
      for (let turn = 0; turn < 10; turn++) {
        await win.withLock(0, async () => {
          if (world.rank === 0) win.local[0] += 100;
          else await win.put(Int32Array.of((await win.get({ target: 0 }))[0] + 1), { target: 0 });
        });
      }
      await meet(world);
      expect(await win.withLock(0, () => win.get({ target: 0 }))).toEqual(Int32Array.of(1020));
    });
  });

  test("locks are granted while other ranks wait in a fence, and one from after the fence waits for it", async () => {
    await withWindow(2, async (win, world) => {
      if (world.rank === 1) {
        await sleep(20);
        await win.withLock(0, () => win.put(Int32Array.of(8), { target: 0 }));
      }
      const fence = win.fence();
      expect(await win.withLock(0, () => win.get({ target: 0 }))).toEqual(Int32Array.of(8));
      await fence;
    });
  });

  test("a free waits for an unlock that nobody awaited", async () => {
    for (let seed = 0; seed < 10; seed++) {
      const wins = await withWindow(
        2,
        async (win, world) => {
          await win.lock(1 - world.rank);
          void win.put(Int32Array.of(6), { target: 1 - world.rank });
          void win.unlock(1 - world.rank);
          return win;
        },
        seed,
      );
      expect(wins.map(({ local }) => local[0])).toEqual([6, 6]);
    }
  });
});

describeOnBothStores("post, start, complete and wait", (runWorld) => {
  test.each([1, 2, 5])("halos move round a ring of %i, with no rank waiting for all", async (size) => {
    await runWorld({ size }, async (world) => {
      const [left, right] = [(world.rank + size - 1) % size, (world.rank + 1) % size];
      const win = await world.createWindow(new Int32Array(3));
      for (let step = 1; step <= 10; step++) {
        win.local[1] = -step;
        await win.post([left, right]);
        await win.start([left, right]);
        await win.put(Int32Array.of(step * 10 + world.rank), { target: right });
        await win.put(Int32Array.of(step * 10 + world.rank), { target: left, offset: 2 });
        const middle = win.get({ target: left, offset: 1, count: 1 });
        await Promise.all([win.wait(), win.complete()]);
        expect([...win.local, ...(await middle)]).toEqual([
          step * 10 + left,
          -step,
          step * 10 + right,
          -step,
        ]);
      }
      await win.free();
    });
  });

  test("operations are held until the target posts, and an empty group waits for nobody", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1));
      if (world.rank === 0) {
        await win.post([]);
        await win.wait();
        await win.start([1]);
        await win.accumulate(Int32Array.of(3), "prod", { target: 1 });
        await win.complete();
      } else {
        await sleep(30);
        win.local[0] = 5;
        await win.post([0]);
        await win.wait();
        expect(win.local[0]).toBe(15);
      }
      await win.free();
    });
  });
});
