import { datatype } from "../datatypes";
import { NATIVE_TYPES } from "../../../test/support/element-types";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";
import { runWorld } from "../../../test/support/world";

describeOnBothStores("RMA calls", (runWorld) => {
  /** Runs `body` on rank 0, with every rank locked. Rank 1's part starts as `array`, and rank 0's is empty. */
  const onPart = (array, body) =>
    runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(world.rank === 1 ? array : array.subarray(0, 0));
      if (world.rank === 0) {
        await win.lockAll();
        await body(win);
        await win.unlockAll();
      }
      await win.free();
    });
  const target = 1;

  test.each(NATIVE_TYPES.map((type) => [type.name, type.Array]))(
    "every call and operator on a %s",
    async (name, Array) => {
      const of = (value) => (name.startsWith("Big") ? BigInt(value) : value);
      const results = { sum: 9, prod: 18, min: 3, max: 6, land: 1, lor: 1, lxor: 0, replace: 3, noop: 6 };
      if (!name.startsWith("Float")) Object.assign(results, { band: 2, bor: 7, bxor: 5 });
      await onPart(new Array(5), async (win) => {
        for (const [op, result] of Object.entries(results)) {
          await win.put(new Array(4).fill(of(6)), { target, offset: 1 });
          await win.accumulate(Array.of(of(3)), op, { target, offset: 1 });
          expect(await win.getAccumulate(Array.of(of(3)), op, { target, offset: 2 })).toEqual(
            Array.of(of(6)),
          );
          expect(await win.fetchAndOp(of(3), op, { target, offset: 3 })).toBe(of(6));
          expect(await win.get({ target })).toEqual(Array.from([0, result, result, result, 6], of));
        }
        const swaps = [
          [5, 1],
          [6, 2],
          [6, 3],
        ].map(([expected, value]) => win.compareAndSwap(of(expected), of(value), { target, offset: 4 }));
        expect(await Promise.all(swaps)).toEqual([6, 6, 2].map(of));
      });
    },
  );

  test("64-bit integers are exact, and wrap", async () => {
    const top = 2n ** 64n - 1n;
    await onPart(BigUint64Array.of(top - 1n), async (win) => {
      expect(await win.compareAndSwap(top, 0n, { target })).toBe(top - 1n);
      expect(await win.fetchAndOp(1n, "sum", { target })).toBe(top - 1n);
      expect(await win.fetchAndOp(0n, "max", { target })).toBe(top);
      expect(await win.fetchAndOp(2n, "sum", { target })).toBe(top);
      expect(await win.get({ target })).toEqual(BigUint64Array.of(1n));
    });
  });

  test("all ranks fetch and add one cell, and the old values are 0 … N - 1", async () => {
    const olds = await runWorld({ size: 7 }, async (world) => {
      const win = await world.allocateWindow(Int32Array, world.rank === 3 ? 1 : 0);
      await win.lockAll();
      const mine = [];
      for (let turn = 0; turn < 20; turn++) mine.push(await win.fetchAndOp(1, "sum", { target: 3 }));
      await win.unlockAll();
      await win.free();
      return mine;
    });
    expect(olds.flat().sort((a, b) => a - b)).toEqual([...Array(140).keys()]);
  });

  test("one origin's accumulates apply in order, across batches and past the credit", async () => {
    const length = 700_000;
    await onPart(new Float64Array(length), async (win) => {
      const calls = [
        [1, "sum"],
        [3, "prod"],
        [4, "sum"],
        [5, "prod"],
      ].flatMap(([value, op]) => [
        win.accumulate(new Float64Array(length).fill(value), op, { target }),
        win.accumulate(Float64Array.of(1), "sum", { target, offset: length - 1 }),
      ]);
      const result = await win.get({ target });
      await Promise.all(calls);
      expect(result.subarray(0, -1).every((value) => value === 35)).toBe(true);
      expect(result.at(-1)).toBe(((1 + 1) * 3 + 1 + 4 + 1) * 5 + 1);
    });
  });

  test("a large put lends its array only until it resolves, and reaches the private copy", async () => {
    const ramp = (rank) => new Int32Array(3_000_001).map((_, index) => index * 2 + rank);
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(ramp(7));
      const data = ramp(world.rank);
      await win.fence();
      await win.put(data, { target: 1 - world.rank });
      data.fill(-1);
      await win.fence();
      expect(Buffer.from(win.local.buffer).equals(Buffer.from(ramp(1 - world.rank).buffer))).toBe(true);
      await win.free();
    });
  });

  test("datatypes apply at the origin and at the target", async () => {
    const column = datatype.vector({ count: 3, blockLength: 1, stride: 3 });
    const odd = datatype.vector({ count: 3, blockLength: 1, stride: 2 });
    await onPart(new Int32Array(9), async (win) => {
      await win.put(odd.over(Int32Array.of(1, 0, 2, 0, 3)), { target, offset: 1, datatype: column });
      await win.accumulate(Int32Array.of(10, 20, 30, 40), "sum", {
        target,
        datatype: datatype.resized({ of: datatype.contiguous({ count: 2 }), extent: 4 }),
      });
      expect([...(await win.get({ target }))]).toEqual([10, 21, 0, 0, 32, 40, 0, 3, 0]);
      expect([...(await win.get({ target, offset: 1, datatype: column }))]).toEqual([21, 32, 3]);
      const into = new Int32Array(5).fill(-1);
      const options = { target, offset: 1, datatype: column, into: odd.over(into) };
      expect(await win.getAccumulate(Int32Array.of(7, 8, 9), "replace", options)).toBe(into);
      expect([...into]).toEqual([21, -1, 32, -1, 3]);
      expect([...(await win.get({ target }))]).toEqual([10, 7, 0, 0, 8, 40, 0, 9, 0]);
    });
  });

  test("`into` is the result, or its prefix is; empty calls need no element", async () => {
    await onPart(Int16Array.of(1, 2, 3), async (win) => {
      const into = new Int16Array(2);
      expect(await win.get({ target, offset: 1, into })).toBe(into);
      expect([...(await win.get({ target, count: 1, into }))]).toEqual([1]);
      expect([...(await win.getAccumulate(into, "sum", { target, into }))]).toEqual([1, 2]);
      await win.put(new Int16Array(0), { target, offset: 3 });
      expect(await win.get({ target: 0 })).toEqual(new Int16Array(0));
      expect([...(await win.get({ target }))]).toEqual([2, 5, 3]);
    });
  });

  test("a wrong argument is refused at the origin, and changes nothing", async () => {
    const pair = Int32Array.of(9, 9);
    const spread = datatype.vector({ count: 2, blockLength: 1, stride: 3 });
    const twice = datatype.vector({ count: 2, blockLength: 1, stride: 0 });
    await onPart(Int32Array.of(1, 2, 3), async (win) => {
      const refusals = [
        [
          win.put(pair, { target, offset: 2 }),
          "RMA_RANGE: put reaches elements 2 to 3 of rank 1, whose part",
        ],
        [win.put(pair, { target, offset: -1 }), "RMA_RANGE"],
        [win.put(pair, { target: 0 }), "RMA_RANGE"],
        [win.put(pair, { target, datatype: spread }), "RMA_RANGE: put reaches elements 0 to 3"],
        [win.get({ target, offset: 4 }), "RMA_RANGE"],
        [win.get({ target, count: 2 ** 40 }), "RMA_RANGE"],
        [win.fetchAndOp(1, "sum", { target, offset: 3 }), "RMA_RANGE"],
        [win.put(pair, { target, offset: 0.5 }), "ARG"],
        [win.put(pair, { target: 2 }), "RANK"],
        [win.put(pair), "RANK"],
        [win.put([9], { target }), "BUFFER"],
        [win.put(Float32Array.of(9), { target }), "TYPE"],
        [win.put(pair, { target, datatype: twice }), "TYPE"],
        [win.put(Int32Array.of(9), { target, datatype: spread }), "COUNT"],
        [win.get({ target, count: -1 }), "COUNT"],
        [win.get({ target, count: 3, into: pair }), "TRUNCATE"],
        [win.accumulate(pair, (a, b) => a + b, { target }), "OP"],
        [win.accumulate(pair, "minloc", { target }), "OP"],
        [win.fetchAndOp(1n, "sum", { target }), "TYPE"],
        [win.compareAndSwap(1.5, 9, { target }), "TYPE"],
      ];
      for (const [call, expected] of refusals) expect(await failureOf(call)).toMatch(`MPI_ERR_${expected}`);
      expect([...(await win.get({ target }))]).toEqual([1, 2, 3]);
    });
  });

  test("an aborted get leaves `into` alone", async () => {
    await onPart(Int32Array.of(1), async (win) => {
      const controller = new AbortController();
      const into = new Int32Array(1);
      const call = win.get({ target, into, signal: controller.signal });
      controller.abort(new Error("no longer"));
      expect(await failureOf(call)).toBe("no longer");
      await win.flush(target);
      expect(into[0]).toBe(0);
    });
  });
});

test('"noop" ignores its origin', async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.createWindow(Int32Array.of(1, 2, 3, 4));
    const read = async (data, options) => [
      ...(await win.getAccumulate(data, "noop", { target: 0, ...options })),
    ];
    await win.lock(0);
    for (const data of [new Int32Array(0), Int32Array.of(9), new Float64Array(7), undefined]) {
      expect(await read(data, { into: new Int32Array(3) })).toEqual([1, 2, 3]);
      await win.accumulate(data, "noop", { target: 0 });
    }
    expect(await read(new Int32Array(2))).toEqual([1, 2]);
    expect(await read(new Int32Array(2), { into: new Int32Array(100) })).toEqual([1, 2]);
    expect(await read(new Int32Array(0), { offset: 1 })).toEqual([2, 3, 4]);
    await win.unlock(0);
    await win.free();
  });
});

test("a put after finalize is refused", async () => {
  const [win] = await runWorld({ size: 1, onWarning: () => undefined }, async (world) => {
    const win = await world.allocateWindow(Int32Array, 1);
    await win.fence();
    return win;
  });
  expect(await failureOf(win.put(Int32Array.of(1), { target: 0 }))).toMatch("finalize");
});

test("an option that a window's call ignores is warned of once", async () => {
  const warnings = [];
  await runWorld({ size: 1, onWarning: (...args) => warnings.push(args.join(" ")) }, async (world) => {
    const win = await world.createWindow(new Int32Array(2));
    await win.lockAll({ shared: false });
    for (let again = 0; again < 2; again++) await win.put(Int32Array.of(1, 2), { target: 0, count: 1 });
    await win.fetchAndOp(1, "sum", { target: 0, into: new Int32Array(1) });
    await win.getAccumulate(Int32Array.of(1), "sum", { target: 0, count: 1 });
    await win.getAccumulate(Int32Array.of(1), "noop", { target: 0, count: 1 });
    await win.unlockAll({ timeout: 5 });
    await win.free();
    expect([...win.local]).toEqual([3, 2]);
  });
  expect(
    warnings.map((warning) => /(\w+)(?: at \S+)? ignores the option `(\w+)`/.exec(warning).slice(1)),
  ).toEqual([
    ["lockAll", "shared"],
    ["put", "count"],
    ["fetchAndOp", "into"],
    ["getAccumulate", "count"],
    ["unlockAll", "timeout"],
  ]);
});
