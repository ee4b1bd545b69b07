import { failureOf } from "../../../test/support/windows";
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
