import { describeOnBothStores, failureOf } from "../../../test/support/windows";

describeOnBothStores("PSCW", (run) => {
  test("test misses until the last origin has completed, and then does what wait does", async () => {
    await run({ size: 3 }, async (world) => {
      const win = await world.createWindow(new Int32Array(3));
      if (world.rank === 0) {
        await win.post([1, 2]);
        for (const origin of [1, 2]) {
          expect(await win.test()).toBe(false);
          expect([...win.local]).toEqual([0, 0, 0]);
          await world.sendrecv("go", { dest: origin, source: origin });
        }
        win.local[0] = 5;
        expect(await win.test()).toBe(true);
        expect([...win.local]).toEqual([5, 10, 20]);
        expect(await failureOf(win.test())).toMatch("call post() first");
      } else {
        await world.recv({ source: 0 });
        await win.start([0], { noCheck: true });
        await win.put(Int32Array.of(10 * world.rank), { target: 0, offset: world.rank });
        await win.complete();
        await world.send("done", { dest: 0 });
      }
      await win.free();
    });
  });

  test("a loop of tests ends each epoch of a ring with that epoch's data", async () => {
    await run({ size: 3 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1));
      const [left, right] = [(world.rank + 2) % 3, (world.rank + 1) % 3];
      for (let step = 1; step <= 10; step++) {
        await win.post([left]);
        await win.start([right]);
        await win.put(Int32Array.of(10 * step + world.rank), { target: right });
        await win.complete();
        while (!(await win.test()));
        expect(win.local[0]).toBe(10 * step + left);
      }
      await win.free();
    });
  });
});
