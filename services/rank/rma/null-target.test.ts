import { failureOf } from "../../../test/support/windows";
import { runWorld } from "../../../test/support/world";

const one = Int32Array.of(1);

const shifts = {
  async fences(win, _source, dest, data) {
    await win.fence();
    await win.put(data, { target: dest });
    await win.fence();
  },
  async locks(win, _source, dest, data) {
    await win.lock(dest);
    await win.accumulate(data, "replace", { target: dest });
    await win.flushLocal(dest);
    await win.flush(dest);
    await win.unlock(dest);
  },
  async PSCW(win, source, dest, data) {
    await win.post([source]);
    await win.start([dest]);
    await win.put(data, { target: dest });
    await win.complete();
    await win.wait();
  },
};

test.each(Object.keys(shifts))(
  "a shift along an open line needs no test for its ends, with %s",
  async (kind) => {
    const values = await runWorld({ size: 3 }, async (world) => {
      const line = await world.createCart({ dims: [3] });
      const win = await line.createWindow(Int32Array.of(-1));
      const { source, dest } = line.shift(0);
      await shifts[kind](win, source, dest, Int32Array.of(world.rank));
      await win.free();
      return win.local[0];
    });
    expect(values).toEqual([-1, 0, 1]);
  },
);

test("a fetch from nobody gives undefined, and neither it nor a lock opens an epoch", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.createWindow(Int32Array.of(5));
    const options = { target: null, offset: 99 };
    const into = Int32Array.of(7);
    await win.lock(null);
    const results = await win.withLock(null, () =>
      Promise.all([
        win.get({ ...options, into }),
        win.getAccumulate(one, "sum", { ...options, into }),
        win.fetchAndOp(1, "sum", options),
        win.compareAndSwap(5, 6, options),
      ]),
    );
    expect(results).toEqual([undefined, undefined, undefined, undefined]);
    await win.free();
    expect([into[0], win.local[0]]).toEqual([7, 5]);
  });
});

test("a call to nobody still checks its data, its operator and its window", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.allocateWindow(Int32Array, 1);
    expect(await failureOf(win.put(Float64Array.of(1), { target: null }))).toMatch("MPI_ERR_TYPE");
    expect(await failureOf(win.fetchAndOp(1, "add", { target: null }))).toMatch("MPI_ERR_OP");
    expect(await failureOf(win.put(one, {}))).toMatch("MPI_ERR_RANK");
    expect(await failureOf(win.lock())).toMatch("MPI_ERR_RANK");
    await win.free();
    expect(await failureOf(win.put(one, { target: null }))).toMatch("MPI_ERR_WIN");
  });
});
