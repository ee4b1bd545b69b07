import { describeOnBothStores, failureOf } from "../../../test/support/windows";

const put = (target) => (win) => win.put(Int32Array.of(1), { target });
const nothing = () => undefined;

/** How to reach each state on rank 0 of two, how to leave it, and how many fences rank 1 must join. */
const STATES = {
  "in no epoch": [nothing, nothing, 0],
  "in no epoch, since a fence with noSucceed": [(win) => win.fence({ noSucceed: true }), nothing, 1],
  "in a fence epoch with RMA calls": [(win) => win.fence().then(() => put(0)(win)), (win) => win.fence(), 2],
  "locked at rank 1": [(win) => win.lock(1), (win) => win.unlock(1), 0],
  "locked at all ranks": [(win) => win.lockAll(), (win) => win.unlockAll(), 0],
  "started towards no rank": [(win) => win.start([]), (win) => win.complete(), 0],
  "posted to no rank": [(win) => win.post([]), (win) => win.wait(), 0],
};

describeOnBothStores("a call in the wrong epoch", (runWorld) => {
  test.each([
    ["in no epoch", put(1), "call fence(), lock(1), lockAll() or start() first"],
    ["in no epoch", (win) => win.unlock(1), "call lock(1) first"],
    ["in no epoch", (win) => win.unlockAll(), "call lockAll() first"],
    ["in no epoch", (win) => win.flush(1), "call lock(1) first"],
    ["in no epoch", (win) => win.flushAll(), "call lock() or lockAll() first"],
    ["in no epoch", (win) => win.complete(), "call start() first"],
    ["in no epoch", (win) => win.wait(), "call post() first"],
    ["in no epoch", (win) => win.start([0]), "call post() with rank 0 first"],
    ["in no epoch, since a fence with noSucceed", (win) => win.get({ target: 0 }), "call fence()"],
    ["in a fence epoch with RMA calls", (win) => win.lock(1), "call fence() first"],
    ["in a fence epoch with RMA calls", (win) => win.start([1]), "call fence() first"],
    ["in a fence epoch with RMA calls", (win) => win.post([1]), "call fence() first"],
    ["in a fence epoch with RMA calls", (win) => win.free(), "call fence() first"],
    ["in a fence epoch with RMA calls", (win) => win.save("unused"), "call fence() first"],
    ["in a fence epoch with RMA calls", (win) => win.fence({ noPrecede: true }), "drop that assertion"],
    ["locked at rank 1", put(0), "call lock(0) first"],
    ["locked at rank 1", (win) => win.fence(), "call unlock(1) first"],
    ["locked at rank 1", (win) => win.lock(1), "call unlock(1) first"],
    ["locked at rank 1", (win) => win.lockAll(), "call unlock(1) first"],
    ["locked at rank 1", (win) => win.unlockAll(), "call unlock(1)"],
    ["locked at rank 1", (win) => win.free(), "call unlock(1) first"],
    ["locked at all ranks", (win) => win.lock(0), "call unlockAll() first"],
    ["locked at all ranks", (win) => win.unlock(0), "call unlockAll()"],
    ["locked at all ranks", (win) => win.post([1]), "call unlockAll() first"],
    ["started towards no rank", put(1), "include rank 1 in start()"],
    ["started towards no rank", (win) => win.fence(), "call complete() first"],
    ["posted to no rank", (win) => win.post([1]), "await wait() first"],
    ["posted to no rank", (win) => win.lock(0), "await wait() first"],
    ["posted to no rank", (win) => win.free(), "await wait() first"],
  ])("names the state %p and the missing call (%#)", async (state, call, advice) => {
    const [enter, leave, fences] = STATES[state];
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) {
        await enter(win);
        const failure = await failureOf(call(win));
        expect(failure).toMatch(/^MPI_ERR_RMA_SYNC: rank 0 called /);
        expect(failure).toContain(`while world.window0 is ${state}: ${advice}`);
        await leave(win);
      } else for (let fence = 0; fence < fences; fence++) await win.fence({ noSucceed: fences === 1 });
      await win.free();
    });
  });

  test("includes an RMA call before its lock is held, after the last unlock, and after free", async () => {
    await runWorld({ size: 1 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      await win.fence();
      const locking = win.lock(0);
      expect(await failureOf(put(0)(win))).toMatch("is waiting for a lock on rank 0: await the lock first");
      await locking;
      await win.unlock(0);
      expect(await failureOf(put(0)(win))).toMatch("is in no epoch");
      await win.free();
      for (const call of [put(0)(win), win.fence(), win.free()])
        expect(await failureOf(call)).toMatch("MPI_ERR_WIN: world.window0 has been freed");
    });
  });
});
