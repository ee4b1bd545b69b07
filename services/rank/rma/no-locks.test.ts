import { setTimeout as sleep } from "node:timers/promises";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";

const NO_LOCKS = { noLocks: true };

describeOnBothStores("a window with noLocks", (runWorld) => {
  test("noPrecede waits for nobody, and a put is held until its target has opened the epoch", async () => {
    const seen = await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1), NO_LOCKS);
      if (world.rank === 0) {
        await win.fence({ noPrecede: true });
        await win.accumulate(Int32Array.of(2), "prod", { target: 1 });
      }
      await world.barrier();
      if (world.rank === 1) {
        win.local[0] = 5;
        await win.fence({ noPrecede: true });
      }
      await win.fence({ noSucceed: true });
      await win.free();
      return win.local[0];
    });
    expect(seen).toEqual([0, 10]);
  });

  test("noPrecede still waits for a fence that was not awaited", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1), NO_LOCKS);
      await win.fence();
      await win.put(Int32Array.of(7), { target: 1 - world.rank });
      const closing = win.fence();
      await win.fence({ noPrecede: true });
      expect(win.local[0]).toBe(7);
      await closing;
      await win.free();
    });
  });

  test.each([
    ["a fence with noStore", (win) => win.fence({ noStore: true }), (win) => win.fence()],
    [
      "a post",
      (win, peer) => Promise.all([win.post([peer]), win.start([peer])]),
      (win) => Promise.all([win.complete(), win.wait()]),
    ],
  ])("stores that noSucceed put off are published by %s", async (_, open, close) => {
    await runWorld({ size: 2 }, async (world) => {
      const peer = 1 - world.rank;
      const win = await world.createWindow(new Int32Array(2), NO_LOCKS);
      await win.fence();
      win.local[0] = 10 + world.rank;
      await win.put(Int32Array.of(3), { target: peer, offset: 1 });
      await win.fence({ noSucceed: true });
      await win.fence({ noSucceed: true, noStore: true });
      expect([...win.local]).toEqual([10 + world.rank, 3]);
      await open(win, peer);
      expect([...(await win.get({ target: peer }))]).toEqual([10 + peer, 3]);
      await close(win);
      await win.free();
    });
  });

  test.each(["noPrecede", "noSucceed"])("ranks that disagree on %s all fail", async (assertion) => {
    await runWorld({ size: 3 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1, NO_LOCKS);
      const fences = win.fence({ [assertion]: world.rank === 2 }).then(() => win.fence());
      const cause = `MPI_ERR_RMA_SYNC: rank 2 asserted ${assertion} at fence 0 of world.window0, but rank 0 did not`;
      expect(await failureOf(fences)).toMatch(cause);
      expect(await failureOf(win.free())).toMatch(cause);
    });
  });

  test("noPrecede after an operation is refused, and the epoch goes on", async () => {
    await runWorld({ size: 1 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1), NO_LOCKS);
      await win.fence();
      await win.put(Int32Array.of(4), { target: 0 });
      expect(await failureOf(win.fence({ noPrecede: true }))).toMatch(/^MPI_ERR_RMA_SYNC.*with noPrecede/);
      await win.fence();
      expect(win.local[0]).toBe(4);
      await win.free();
    });
  });

  test("puts that ran ahead of a noPut fail every rank", async () => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 2, NO_LOCKS);
      if (world.rank === 1) await world.barrier();
      await win.fence({ noPrecede: true, noPut: world.rank === 1 });
      if (world.rank === 0) {
        for (const offset of [0, 1]) await win.put(Int32Array.of(1), { target: 1, offset });
        await world.barrier();
      }
      // The target hears of it only from the origin, which may be after its own fence has ended.
      const rest = win.fence().then(() => world.rank === 1 && win.free());
      expect(await failureOf(rest)).toMatch(/^MPI_ERR_RMA_SYNC.*rank 1, which asserted noPut/);
    });
  });

  test.each([
    [
      "a disagreement",
      (win, rank) => win.fence({ noPrecede: true, noSucceed: rank === 0 }),
      "MPI_ERR_RMA_SYNC",
    ],
    ["a missing fence", (win, rank) => rank === 0 && win.fence({ noPrecede: true }), "MPI_ERR_NOT_SAME"],
  ])("%s that no later call reports fails the job", async (_, program, code) => {
    const job = runWorld({ size: 2 }, async (world) => {
      await using win = await world.allocateWindow(Int32Array, 1, NO_LOCKS);
      await program(win, world.rank);
    });
    await expect(job).rejects.toThrow(code);
  });

  test("in a fault-tolerant job, noPrecede waits for every rank", async () => {
    let arrived = 0;
    await runWorld({ size: 2, settings: { faultTolerant: true } }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1, NO_LOCKS);
      if (world.rank === 1) await sleep(50);
      arrived++;
      await win.fence({ noPrecede: true });
      expect(arrived).toBe(2);
      await win.free();
    });
  });

  test("a signal counts until the fence has resolved, and no longer", async () => {
    await runWorld({ size: 1 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1, NO_LOCKS);
      const controller = new AbortController();
      const options = { noPrecede: true, signal: controller.signal };
      await win.fence(options);
      controller.abort(new Error("enough"));
      await win.fence();
      expect(await failureOf(win.fence(options))).toBe("enough");
      expect(await failureOf(win.free())).toMatch(/^MPI_ERR_REVOKED/);
    });
  });

  test("it refuses locks", async () => {
    await runWorld({ size: 1 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1, NO_LOCKS);
      for (const call of [() => win.lock(0), () => win.lockAll(), () => win.withLock(0, () => 1)])
        expect(await failureOf(call())).toMatch(/^MPI_ERR_RMA_SYNC.*create it without noLocks/);
      await win.free();
    });
  });

  test("all ranks or none create it so", async () => {
    await runWorld({ size: 3 }, async (world) => {
      expect(await failureOf(world.allocateWindow(Int32Array, 1, { noLocks: world.rank === 1 }))).toMatch(
        "MPI_ERR_NOT_SAME: rank 1 creates a window with noLocks, but rank 0 without",
      );
      await world.barrier();
    });
  });
});
