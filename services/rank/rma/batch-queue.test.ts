import { bytesOf } from "../../../lib/element-types";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";
import { runWorld } from "../../../test/support/world";

const one = Int32Array.of(1);

test("a wrong call is refused behind a right one just as it is alone", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.createWindow(new Int32Array(2));
    const calls = {
      MPI_ERR_RMA_RANGE: [{ offset: 2 }, { offset: -1 }, { data: new Int32Array(3) }],
      MPI_ERR_ARG: [{ offset: 0.5 }, { offset: "1" }, { offset: null }],
      MPI_ERR_RANK: [{ target: 1 }, { target: "0" }],
      MPI_ERR_TYPE: [{ data: Uint32Array.of(1) }, { datatype: {} }],
      MPI_ERR_BUFFER: [{ data: [1] }],
      MPI_ERR_OP: [{ op: "add" }],
      stop: [{ signal: AbortSignal.abort(new Error("stop")) }],
    };
    await win.fence();
    for (const [code, variants] of Object.entries(calls)) {
      for (const { data = one, op = "sum", ...options } of variants) {
        void win.accumulate(one, "sum", { target: 0 });
        expect(await failureOf(win.accumulate(data, op, { target: 0, ...options }))).toMatch(code);
      }
    }
    await win.fence();
    expect([...win.local]).toEqual([Object.values(calls).flat().length, 0]);
    await win.free();
  });
});

test("a loop of small calls keeps its order across many batches", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.createWindow(new Int32Array(1));
    let expected = 0;
    await win.lock(0);
    for (let step = 0; step < 30_000; step++) {
      await win.accumulate(Int32Array.of(3), "prod", { target: 0 });
      await win.accumulate(Int32Array.of(step), "sum", { target: 0 });
      expected = (Math.imul(expected, 3) + step) | 0;
    }
    expect(await win.fetchAndOp(0, "noop", { target: 0 })).toBe(expected);
    await win.unlock(0);
    await win.free();
  });
});

describeOnBothStores("ranges that travel without a copy", (run) => {
  // Past the credit, and with a tail that is too short for a batch of its own.
  const LENGTH = 2 ** 21 + 2 ** 18 + 7;
  const isAll = (array, value) =>
    Buffer.compare(bytesOf(array), bytesOf(new Int32Array(array.length).fill(value))) === 0;

  test("a put's array is the caller's again once it resolves, even while the target holds the put back", async () => {
    await run({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(2 ** 18));
      if (world.rank === 0) {
        const data = new Int32Array(2 ** 18).fill(3);
        await win.start([1]);
        await win.put(data, { target: 1 });
        data.fill(4);
        await world.barrier();
        await win.complete();
      } else {
        await world.barrier();
        await win.post([0]);
        await win.wait();
        expect(isAll(win.local, 3)).toBe(true);
      }
      await win.free();
    });
  });

  test("a get and a refresh show the part as it was, whatever is put just after them", async () => {
    await run({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(LENGTH).fill(1));
      const target = 1 - world.rank;
      await win.fence();
      const before = win.get({ target });
      void win.put(new Int32Array(LENGTH).fill(2), { target });
      const closing = win.fence();
      void win.put(new Int32Array(LENGTH).fill(3), { target });
      await closing;
      expect([isAll(await before, 1), isAll(win.local, 2)]).toEqual([true, true]);
      await win.fence();
      expect(isAll(win.local, 3)).toBe(true);
      await win.free();
    });
  });

  test("after flushLocal, fetches are in and the arrays of puts may change", async () => {
    await run({ size: 1 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, LENGTH);
      const [data, into] = [new Int32Array(LENGTH).fill(6), new Int32Array(1)];
      await win.lockAll();
      void win.put(data, { target: 0 });
      await win.flushLocal(0);
      data.fill(7);
      void win.get({ target: 0, offset: LENGTH - 1, into });
      await win.flushLocalAll();
      expect(into[0]).toBe(6);
      expect(isAll(await win.get({ target: 0 }), 6)).toBe(true);
      await win.unlockAll();
      expect(await failureOf(win.flushLocal(0))).toMatch("call lock(0) first");
      expect(await failureOf(win.flushLocalAll())).toMatch("called flushLocalAll");
      await win.free();
    });
  });
});
