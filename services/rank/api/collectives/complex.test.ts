import { runWorld, TINY } from "../../../../test/support/world";

const complex = true;
const range = (length) => [...Array(length).keys()];
/** Small integers, whose sums and products are exact in any order. */
const numbersOf = (rank) => range(15).map((index) => [1 + ((rank + index) % 3), 1 + ((rank * index) % 4)]);
const MODELS = {
  sum: ([a, b], [c, d]) => [a + c, b + d],
  prod: ([a, b], [c, d]) => [a * c - b * d, a * d + b * c],
};
/** Adding 0 turns -0 into 0. */
const plain = (array) => array && [...array].map((value) => value + 0);

test.each([
  ["sum", Float64Array],
  ["prod", Float64Array],
  ["prod", Float32Array],
])("a complex %s of a %p is right under every algorithm that takes it", async (op, Type) => {
  const upTo = (ranks) =>
    plain(
      range(ranks)
        .map(numbersOf)
        .reduce((left, right) => left.map((pair, index) => MODELS[op](pair, right[index])))
        .flat(),
    );
  await runWorld({ size: 5, nodes: [0, 0, 1, 1, 1], settings: TINY }, async (world) => {
    const { rank } = world;
    const expected = {
      allreduce: upTo(5),
      reduce: rank === 2 ? upTo(5) : undefined,
      scan: upTo(rank + 1),
      exscan: rank === 0 ? undefined : upTo(rank),
      reduceScatter: upTo(5).slice(6 * rank, 6 * rank + 6),
    };
    for (const [call, result] of Object.entries(expected)) {
      const chosen = world.explainAlgorithm(
        call,
        op === "sum" ? { bytes: 240 } : { op: () => 0, commutative: true },
      );
      const others = chosen.others.filter(({ eligible }) => eligible).map(({ algorithm }) => algorithm);
      for (const algorithm of [undefined, chosen.algorithm, ...others]) {
        const data = Type.from(numbersOf(rank).flat());
        const options = {
          complex,
          algorithm,
          into: algorithm && data,
          ...(call === "reduce" && { root: 2 }),
        };
        expect([call, algorithm, plain(await world[call](data, op, options))]).toEqual([
          call,
          algorithm,
          result,
        ]);
      }
    }
  });
});

test("an intercommunicator reduces complex numbers", async () => {
  await runWorld({ size: 3 }, async (world) => {
    const side = await world.split({ color: Math.sign(world.rank) });
    const inter = await side.createIntercomm({ peer: world, remoteLeader: world.rank === 0 ? 1 : 0 });
    const product = await inter.allreduce(Float64Array.of(world.rank, 3), "prod", { complex });
    expect([...product]).toEqual(world.rank === 0 ? [-7, 9] : [0, 3]);
  });
});

test("what cannot be complex is refused, and so are ranks that disagree on it", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const pair = new Float64Array(2);
    await expect(world.allreduce(pair, "max", { complex })).rejects.toThrow(/^MPI_ERR_OP/);
    await expect(world.allreduce(new Int32Array(2), "sum", { complex })).rejects.toThrow(/^MPI_ERR_TYPE/);
    await expect(world.allreduce(new Float32Array(3), "sum", { complex })).rejects.toThrow(/^MPI_ERR_COUNT/);
    await expect(world.scan(new Float64Array(3), "sum", { complex, exact: true })).rejects.toThrow(
      /^MPI_ERR_COUNT/,
    );
    await expect(world.reduceScatter(pair, "prod", { complex })).rejects.toThrow(/^MPI_ERR_COUNT/);
    await expect(world.allreduce(pair, "sum", { complex: 1 })).rejects.toThrow(/^MPI_ERR_ARG/);
    const copy = await world.dup();
    await expect(copy.allreduce(pair, "prod", { complex: world.rank === 0 })).rejects.toThrow(
      /^MPI_ERR_NOT_SAME/,
    );
  });
});
