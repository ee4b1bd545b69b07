import { eligible, range, SHRUNK } from "../../../../test/support/collectives";
import { runWorld } from "../../../../test/support/world";

const doubles = (length) => new Float64Array(length);
const outcome = (call) =>
  call.then(
    () => "ok",
    ({ message }) => message,
  );

test.each([
  [/^MPI_ERR_ROOT.*from 0 to 2, not 3/, (world) => world.bcast(1, { root: 3 })],
  [/^MPI_ERR_ROOT.*not undefined/, (world) => world.reduce(1, "sum")],
  [/^MPI_ERR_OP.*"total" is not an operator/, (world) => world.allreduce(doubles(1), "total")],
  [/^MPI_ERR_OP.*windows only/, (world) => world.allreduce(doubles(1), "replace")],
  [/^MPI_ERR_OP.*Float64Array/, (world) => world.scan(doubles(1), "band")],
  [/^MPI_ERR_OP/, (world) => world.allreduce([1, 2], "sum")],
  [/^MPI_ERR_TYPE/, (world) => world.allgather({ callback() {} })],
  [/^MPI_ERR_TYPE.*allgather moves other values/, (world) => world.allgatherv([1])],
  [/^MPI_ERR_TYPE.*plain value/, (world) => world.allreduce(1, "sum", { into: doubles(1) })],
  [/^MPI_ERR_ARG.*alltoallv divides/, (world) => world.alltoall(doubles(3))],
  [/^MPI_ERR_ARG.*options last/, (world) => world.allreduce(doubles(1), "sum", doubles(1))],
  [/^MPI_ERR_ARG.*allgatherv fills/, (world) => world.allgather(doubles(1), { into: doubles(3) })],
  [/^MPI_ERR_ARG.*label/, (world) => world.barrier({ label: 7 })],
  [/^MPI_ERR_ARG.*leave room/, (world) => world.allgatherv(doubles(2), { displs: [0, 1, 4] })],
  [/^MPI_ERR_COUNT.*the list has 2/, (world) => world.alltoall([1, 2])],
  [/^MPI_ERR_COUNT.*counts\[1\]/, (world) => world.alltoallv(doubles(3), { counts: [1, -1, 3] })],
  [/^MPI_ERR_COUNT.*ends at element 4/, (world) => world.alltoallv(doubles(3), { counts: [1, 1, 2] })],
  [/^MPI_ERR_COUNT.*`counts` must be a list/, (world) => world.alltoallv(doubles(3))],
  [/^MPI_ERR_COUNT.*promises blocks of 2/, (world) => world.allgatherv(doubles(3), { count: 2 })],
  [/^MPI_ERR_COUNT.*do not divide/, (world) => world.reduceScatter(doubles(4), "sum")],
  [/^MPI_ERR_COUNT.*adds up to 3/, (world) => world.reduceScatter(doubles(4), "sum", { counts: [1, 1, 1] })],
])("a bad argument gives %s, and the communicator stays usable", async (message, call) => {
  const results = await runWorld({ size: 3 }, async (world) => [
    await outcome(call(world)),
    await world.allreduce(1, "sum"),
  ]);
  expect(results).toEqual(range(3).map(() => [expect.stringMatching(message), 3]));
});

describe.each([
  ["bcast", (world, options) => world.bcast(doubles(40), { root: 0, ...options })],
  ["reduce", (world, options) => world.reduce(doubles(40), "sum", { root: 2, ...options })],
  ["allreduce", (world, options) => world.allreduce(doubles(40), "sum", options)],
  ["exscan", (world, options) => world.exscan(doubles(40), "sum", options)],
  ["reduceScatter", (world, options) => world.reduceScatter(doubles(40), "sum", options)],
  ["gatherv", (world, options) => world.gatherv(doubles(10), { root: 2, ...options })],
  ["allgatherv", (world, options) => world.allgatherv(doubles(10), { count: 10, ...options })],
  ["scatterv", (world, options) => world.scatterv(doubles(40), { root: 0, count: 10, ...options })],
  ["alltoallv", (world, options) => world.alltoallv(doubles(40), { counts: [10, 10, 10, 10], ...options })],
])("%s", (name, call) => {
  test.each([
    ["MPI_ERR_TRUNCATE", doubles(9)],
    ["MPI_ERR_TYPE", new Int32Array(99)],
    ["MPI_ERR_BUFFER", [0]],
  ])("gives %s only to the rank whose `into` is wrong", async (code, wrong) => {
    await runWorld({ size: 4, settings: SHRUNK }, async (world) => {
      for (const algorithm of eligible(world, name)) {
        const result = await outcome(call(world, { algorithm, into: world.rank === 2 ? wrong : undefined }));
        expect(result.split(":")[0]).toBe(world.rank === 2 ? code : "ok");
      }
    });
  });
});

test.each([
  [
    /count 1000.*count 4|count 4.*count 1000/,
    (world, odd) => world.allreduce(doubles(odd ? 4 : 1000), "sum"),
  ],
  [/the count/, (world, odd) => world.allreduce(doubles(odd ? 1 : 0), "sum", { algorithm: "ring" })],
  [/the count/, (world, odd) => world.scan(doubles(odd ? 1 : 0), "sum", { algorithm: "pipelined-chain" })],
  [/the operator/, (world, odd) => world.allreduce(doubles(0), odd ? "min" : "max")],
  [/the operator/, (world, odd) => world.allreduce(1, Math.max, { commutative: odd })],
  [/the type/, (world, odd) => world.allreduce(odd ? 1n : 1, "sum")],
  [/the type/, (world, odd) => world.allgatherv(odd ? new Int8Array(0) : doubles(0))],
  [/the root/, (world, odd) => world.bcast(doubles(0), { root: odd ? 1 : 0 })],
  [/the label/, (world, odd) => world.barrier({ label: odd ? "a" : "b" })],
  [/the collective/, (world, odd) => (odd ? world.scan(1, "sum") : world.exscan(1, "sum"))],
  [/the algorithm/, (world, odd) => world.allreduce(1, "sum", { algorithm: odd ? "ring" : "rabenseifner" })],
  [
    /same counts/,
    (world, odd) => world.reduceScatter(doubles(3), "sum", { counts: odd ? [0, 2, 1] : [1, 1, 1] }),
  ],
  [
    /same `count`/,
    (world, odd) => world.allgatherv(doubles(10), { count: odd ? 10 : undefined, algorithm: "ring" }),
  ],
])("ranks that disagree all hear of it: %s", async (message, call) => {
  const results = await runWorld({ size: 3, settings: SHRUNK, onWarning: () => undefined }, (world) =>
    outcome(call(world, world.rank === 1).then(() => world.barrier())),
  );
  for (const result of results)
    expect([result, result]).toEqual([
      expect.stringMatching(/^MPI_ERR_NOT_SAME/),
      expect.stringMatching(message),
    ]);
});

describe.each(["linear", "binomial"])("in a %s gatherv", (algorithm) => {
  const gatherAll = (blocks) =>
    runWorld({ size: 4, settings: SHRUNK, onWarning: () => undefined }, (world) =>
      world.gatherv(blocks[world.rank], { root: 0, algorithm }).catch(({ message }) => message),
    );

  // MPI compares type signatures, and that of no elements is empty.
  test.each([1, 1000])("an empty block of any type fits beside blocks of %d", async (length) => {
    const full = new BigInt64Array(length).fill(7n);
    const [gathered] = await gatherAll([full, doubles(0), doubles(0), full]);
    expect(gathered).toEqual({
      data: new BigInt64Array(2 * length).fill(7n),
      counts: [length, 0, 0, length],
    });
  });

  test.each([1, 1000])("an empty block does not hide %d elements of another type", async (length) => {
    const [gathered] = await gatherAll([doubles(1), doubles(0), doubles(0), new Int8Array(length)]);
    expect(gathered).toMatch(/^MPI_ERR_NOT_SAME.*the type/);
  });
});
