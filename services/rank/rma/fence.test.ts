import { describeOnBothStores } from "../../../test/support/windows";

describeOnBothStores("fence", (runWorld) => {
  test("a ring of puts and accumulates arrives at the closing fence", async () => {
    const locals = await runWorld({ size: 3 }, async (world) => {
      const win = await world.createWindow(Float64Array.of(0, 10, 0));
      await win.fence();
      await win.put(Float64Array.of(world.rank + 1), { target: (world.rank + 1) % 3 });
      await win.accumulate(Float64Array.of(1), "sum", { target: 0, offset: 1 });
      win.local[2] = -world.rank - 1;
      await win.fence();
      const next = await win.get({ target: (world.rank + 1) % 3, offset: 2, count: 1 });
      await win.fence();
      await win.free();
      return [...win.local, ...next];
    });
    expect(locals).toEqual([
      [3, 13, -1, -2],
      [1, 10, -2, -3],
      [2, 10, -3, -1],
    ]);
  });
});
