import fc from "fast-check";
import { datatype } from "../../datatypes";
import { eligible, range, SHRUNK } from "../../../../test/support/collectives";
import { addends, modelSum } from "../../../../test/support/rational-sum";
import { runWorld } from "../../../../test/support/world";

const { MAX_VALUE, MIN_VALUE } = Number;
const exact = true;

/** Each list holds one element's values, by rank. Missing ones are -0, which changes no sum. */
const COLUMNS = [
  [1e16, 1, -1e16, 1],
  [-0, -0, 5],
  [MAX_VALUE, MAX_VALUE, -MAX_VALUE],
  [1e308, MIN_VALUE, -1e308],
  [1, Infinity, 2, -Infinity],
  [1, NaN],
  [2 ** 53, 1, MIN_VALUE],
  [0],
  [],
  [2 ** -1022, -MIN_VALUE],
  ...fc.sample(addends, { seed: 3, numRuns: 21 }),
];
const sumsOver = (columns, ranks) => columns.map((column) => modelSum(column.slice(0, ranks)));
const rowOf = (columns, rank) => Float64Array.from(columns, (column) => column[rank] ?? -0);

const WORLDS = [1, 2, 3, 5, 8].map((size) => ({ size }));
WORLDS.push({ size: 6, nodes: [0, 0, 0, 1, 1, 1] });

test.each(WORLDS)("every algorithm of every reduction rounds the true sum in %j", async (options) => {
  await runWorld({ ...options, settings: SHRUNK }, async (world) => {
    const { rank, size } = world;
    for (const columns of [[], COLUMNS.slice(0, 2), COLUMNS]) {
      const row = rowOf(columns, rank);
      const all = sumsOver(columns, size);
      const cut = (at) => Math.floor(columns.length * (at / size) ** 2);
      const cases = {
        allreduce: [{}, all],
        reduce: [{ root: size - 1 }, rank === size - 1 ? all : undefined],
        scan: [{}, sumsOver(columns, rank + 1)],
        exscan: [{}, rank === 0 ? undefined : sumsOver(columns, rank)],
        reduceScatter: [
          { counts: range(size).map((at) => cut(at + 1) - cut(at)) },
          all.slice(cut(rank), cut(rank + 1)),
        ],
      };
      for (const [name, [own, expected]] of Object.entries(cases)) {
        for (const algorithm of eligible(world, name, { bytes: 1000 })) {
          const result = await world[name](row, "sum", { ...own, exact, algorithm });
          expect([name, world.lastAlgorithm, result && [...result]]).toEqual([name, algorithm, expected]);
        }
      }
      expect(row).toEqual(rowOf(columns, rank));
    }
  });
});

test.each(WORLDS)("the total is the same for any split and algorithm in %j", async (options) => {
  await runWorld(options, async (world) => {
    const algorithms = eligible(world, "allreduce", { bytes: 552 });
    for (const [index, values] of [...COLUMNS, COLUMNS.slice(6).flat()].entries()) {
      const own = Float64Array.from(values.filter((_, at) => (at * at + index) % world.size === world.rank));
      const algorithm = algorithms[index % algorithms.length];
      expect(await world.exactSum(own, { algorithm })).toBe(modelSum(values));
    }
  });
});

test("numbers, views and in-place arrays work, and unawaited calls keep their order", async () => {
  await runWorld({ size: 4 }, async (world) => {
    const row = rowOf(COLUMNS, world.rank);
    const evens = datatype.vector({ count: 2, stride: 2 }).over(rowOf(COLUMNS, world.rank));
    const first = datatype.contiguous({ count: 1 }).over(rowOf(COLUMNS, world.rank));
    const results = await Promise.all([
      world.allreduce(row[0], "sum", { exact }),
      world.allreduce(row, "sum", { exact, into: row }),
      world.allreduce(1, "sum", { exact: false }),
      world.allreduce(evens, "sum", { exact }),
      world.exactSum(first),
    ]);
    expect(results).toEqual([2, row, 4, Float64Array.of(2, MAX_VALUE), 2]);
    expect(results[1]).toBe(row);
    expect([...row]).toEqual(sumsOver(COLUMNS, 4));
  });
});

test.each([
  ["the option", 1, (world, row) => world.allreduce(row, "sum")],
  ["the option, with a long array", 20, (world, row) => world.allreduce(row, "sum")],
  ["the form", 1, (world, row) => world.exactSum(row)],
  ["the length", 20, (world, row) => world.allreduce(row.subarray(18), "sum", { exact })],
])("ranks that disagree on %s are told so", async (_, length, other) => {
  const row = new Float64Array(length);
  const job = runWorld({ size: 3 }, (world) =>
    world.rank === 1 ? other(world, row) : world.allreduce(row, "sum", { exact }),
  );
  await expect(job).rejects.toThrow(/^MPI_ERR_NOT_SAME.*op exact sum/);
});

test("what has no exact sum is refused, and the communicator stays usable", async () => {
  await runWorld({ size: 2 }, async (world) => {
    await expect(world.allreduce(1, "prod", { exact })).rejects.toThrow(/^MPI_ERR_OP/);
    await expect(world.allreduce(1, "sum", { exact: "yes" })).rejects.toThrow(/^MPI_ERR_ARG/);
    await expect(world.scan(new Float32Array(1), "sum", { exact })).rejects.toThrow(/^MPI_ERR_TYPE.*Float32/);
    await expect(world.exactSum([1, 2])).rejects.toThrow(/^MPI_ERR_TYPE/);
    const pair = await world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank });
    await expect(pair.allreduce(1, "sum", { exact })).rejects.toThrow(/^MPI_ERR_COMM/);
    expect(await world.exactSum(Float64Array.of(1, 2))).toBe(6);
  });
});
