import { datatype } from "../../datatypes";
import { eligible, range, SHRUNK } from "../../../../test/support/collectives";
import { runWorld, TINY } from "../../../../test/support/world";

const onRanks = (size, program) => runWorld({ size, settings: SHRUNK }, program);
const column = (rows, columns) => datatype.vector({ count: rows, blockLength: 1, stride: columns });

test("collectives that are not awaited run side by side, and plain values are captured at the call", async () => {
  await runWorld({ size: 5, settings: { ...SHRUNK, ...TINY } }, async (world) => {
    const value = { round: 0 };
    const calls = range(30).map((round) => {
      value.round = round;
      return Promise.all([
        world.bcast(value, { root: round % 5 }),
        world.allreduce(new Int32Array(50).fill(round), "sum"),
        world.allgather(value),
        world.scan(round, "sum"),
      ]);
    });
    expect(await Promise.all(calls)).toEqual(
      range(30).map((round) => [
        { round },
        new Int32Array(50).fill(5 * round),
        range(5).map(() => ({ round })),
        round * (world.rank + 1),
      ]),
    );
  });
});

test("every bcast algorithm carries a long plain value, a Buffer and undefined", async () => {
  await runWorld({ size: 6, nodes: [..."aabbcc"], settings: SHRUNK }, async (world) => {
    for (const algorithm of eligible(world, "bcast")) {
      for (const value of [new Map([[1n, "é".repeat(500)]]), Buffer.from("abc"), undefined]) {
        expect(await world.bcast(world.rank === 3 ? value : "ignored", { root: 3, algorithm })).toStrictEqual(
          value,
        );
      }
    }
  });
});

test("a rank's own entry in a result is a copy", async () => {
  await onRanks(2, async (world) => {
    const own = Int8Array.of(1);
    const results = [
      (await world.allgather(own))[world.rank],
      (await world.alltoall([own, own]))[world.rank],
      await world.scatter([own, own], { root: 0 }),
      await world.scatterv(own, { root: 0, counts: [1, 0] }),
    ];
    for (const result of results) expect(result.buffer).not.toBe(own.buffer);
  });
});

test.each([1, 30])("displs place blocks of %i elements, and gaps keep what they held", async (length) => {
  await onRanks(3, async (world) => {
    const block = (value) => range(length).map(() => value);
    const displs = [2 * length + 2, 0, length + 1];
    const placed = (gap, values) => [...block(values[1]), gap, ...block(values[2]), gap, ...block(values[0])];
    const own = Int32Array.from(block(world.rank + 1));
    const into = () => new Int32Array(3 * length + 2).fill(-1);
    for (const count of [undefined, length]) {
      expect([...(await world.allgatherv(own, { displs, count, into: into() })).data]).toEqual(
        placed(-1, [1, 2, 3]),
      );
      expect((await world.gatherv(own, { root: 1, displs, count }))?.data).toEqual(
        world.rank === 1 ? Int32Array.from(placed(0, [1, 2, 3])) : undefined,
      );
      const spread = Int32Array.from(
        placed(
          -1,
          range(3).map((to) => 10 * world.rank + to),
        ),
      );
      const counts = Uint32Array.of(length, length, length);
      expect([...(await world.scatterv(spread, { root: 2, counts, displs, count }))]).toEqual(
        block(20 + world.rank),
      );
      await world.alltoallv(spread, { counts, count, sendDispls: displs, displs, into: spread });
      expect([...spread]).toEqual(
        placed(
          -1,
          range(3).map((from) => 10 * from + world.rank),
        ),
      );
    }
  });
});

test("allgatherv works in place as MPI_IN_PLACE does, by count or by a subarray", async () => {
  await onRanks(3, async (world) => {
    for (const byCount of [true, false]) {
      const whole = new Int32Array(30).fill(world.rank + 1, 10 * world.rank, 10 * world.rank + 10);
      const own = byCount ? whole : whole.subarray(10 * world.rank, 10 * world.rank + 10);
      expect((await world.allgatherv(own, { into: whole, count: byCount ? 10 : undefined })).data).toBe(
        whole,
      );
      expect([...whole]).toEqual(range(30).map((index) => 1 + Math.floor(index / 10)));
    }
  });
});

test("views are data and destinations", async () => {
  const results = await onRanks(2, async (world) => {
    const matrix = Float64Array.from(range(4), (index) => 10 * world.rank + index);
    const [left, right] = [0, 1].map((offset) => column(2, 2).over(matrix, { offset }));
    const gathered = await world.allgather(left);
    await world.bcast(left, { root: 1, into: right });
    const afterBcast = [...matrix];
    await world.allgatherv(Float64Array.of(world.rank + 7), { into: left, displs: [1, 0] });
    await world.scatterv(Float64Array.of(-1, -2, -3), { root: 0, counts: [1, 2], into: right });
    return [gathered.map((array) => [...array]), afterBcast, [...matrix]];
  });
  expect(results).toEqual([
    [
      [
        [0, 2],
        [10, 12],
      ],
      [0, 10, 2, 12],
      [8, -1, 7, 12],
    ],
    [
      [
        [0, 2],
        [10, 12],
      ],
      [10, 10, 12, 12],
      [8, -2, 7, -3],
    ],
  ]);
});

test("alltoallw transposes a matrix in place, under every algorithm", async () => {
  const [size, rows] = [3, 4];
  const order = size * rows;
  await onRanks(size, async (world) => {
    const stripe = (at) =>
      Int32Array.from(range(rows * order), (index) =>
        at(world.rank * rows + Math.floor(index / order), index % order),
      );
    const tile = datatype.vector({ count: rows, blockLength: rows, stride: order });
    const turnedTile = datatype.indexed({
      blockLengths: range(rows * rows).map(() => 1),
      displs: range(rows * rows).map((index) => (index % rows) * order + Math.floor(index / rows)),
    });
    for (const algorithm of eligible(world, "alltoallw")) {
      const matrix = stripe((row, at) => 100 * row + at);
      const views = (type) => range(size).map((peer) => type.over(matrix, { offset: peer * rows }));
      const { counts } = await world.alltoallw(views(tile), { into: views(turnedTile), algorithm });
      expect([matrix, counts]).toEqual([stripe((row, at) => 100 * at + row), [16, 16, 16]]);
    }
  });
});

test("alltoallw sends another element type to each rank", async () => {
  const results = await onRanks(2, async (world) => {
    const Type = [Int8Array, Float64Array][world.rank];
    return world.alltoallw([Int8Array.of(world.rank), Float64Array.of(0.5, world.rank)], {
      into: [new Type(2), new Type(2)],
    });
  });
  expect(results).toEqual([
    { data: [Int8Array.of(0), Int8Array.of(1)], counts: [1, 1] },
    { data: [Float64Array.of(0.5, 0), Float64Array.of(0.5, 1)], counts: [2, 2] },
  ]);
});
