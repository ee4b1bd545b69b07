import { datatype } from "../../datatypes";
import { eligible, SHRUNK } from "../../../../test/support/collectives";
import { runWorld } from "../../../../test/support/world";

const onRanks = (size, program) => runWorld({ size, settings: SHRUNK }, program);

test('exscan "min" of 5, 3, 7 gives undefined, 5, 3', async () => {
  expect(await onRanks(3, (world) => world.exscan([5, 3, 7][world.rank], "min"))).toEqual([undefined, 5, 3]);
});

test.each([
  [Uint8Array, 255],
  [Uint16Array, 65535],
  [Uint32Array, 2 ** 32 - 1],
  [BigUint64Array, 2n ** 64n - 1n],
])("min and max of 0 and the largest value of %p", async (Type, largest) => {
  const zero = largest - largest;
  const results = await onRanks(2, async (world) => {
    const lone = world.rank === 0 ? zero : largest;
    const [[least], [most]] = [
      await world.allreduce(Type.of(lone), "min"),
      await world.allreduce(Type.of(lone), "max"),
    ];
    return [least, most, await world.allreduce(lone, "min"), await world.allreduce(lone, "max")];
  });
  for (const result of results) expect(result).toEqual([zero, largest, zero, largest]);
});

test.each([
  ["sum", [2n ** 70n, 1n, 2n], 2n ** 70n + 3n],
  ["prod", [1.5, 2, -1], -3],
  ["max", [1, NaN, 3], NaN],
  ["land", [true, true, false], false],
  ["lor", [0, 0, 7], 1],
  ["bor", [2 ** 40, 1, 2], 2 ** 40 + 3],
  [
    "minloc",
    [
      { value: 2, index: 0 },
      { value: 1, index: 9 },
      { value: 1, index: 4 },
    ],
    { value: 1, index: 4 },
  ],
  ["sum", [Buffer.of(200), Buffer.of(100), Buffer.of(1)], Buffer.of(45)],
])("%s gives back the kind of value that it takes", async (op, inputs, expected) => {
  expect(await onRanks(3, (world) => world.allreduce(inputs[world.rank], op))).toStrictEqual([
    expected,
    expected,
    expected,
  ]);
});

test("a function may change its operands, and the inputs stay untouched", async () => {
  await onRanks(5, async (world) => {
    for (const algorithm of eligible(world, "allreduce", { op: () => 0 })) {
      const [list, array] = [[world.rank], Int32Array.of(world.rank)];
      const listed = world.allreduce(list, (left, right) => (left.push(...right.splice(0)), left), {
        algorithm,
      });
      list.push("after the call");
      const added = await world.allreduce(
        array,
        (left, right) => ((left[0] += right[0]), right.fill(-1), left),
        { algorithm },
      );
      expect([await listed, added, array]).toEqual([
        [0, 1, 2, 3, 4],
        Int32Array.of(10),
        Int32Array.of(world.rank),
      ]);
    }
  });
});

test("a function that throws on one rank fails the call on all", async () => {
  const messages = await runWorld({ size: 4, onWarning: () => undefined }, (world) => {
    const add = (left, right) => {
      if (world.rank === 2) throw new Error("out of cheese");
      return left + right;
    };
    return world.allreduce(1, add, { algorithm: "binomial" }).catch(({ message }) => message);
  });
  expect(messages).toEqual(messages.map(() => expect.stringContaining("out of cheese")));
});

test("in place equals out of place on both sides of each size at which the choice changes", async () => {
  const program = async (world) => {
    let crossings = 0;
    for (const name of ["allreduce", "reduce", "scan", "exscan", "reduceScatter"]) {
      const choice = (bytes) => world.explainAlgorithm(name, { bytes }).algorithm;
      for (let bytes = 1024; bytes <= 2 ** 22; bytes *= 2) {
        if (choice(bytes - 16) === choice(bytes + 16)) continue;
        crossings++;
        for (const length of [bytes / 4 - 4, bytes / 4, bytes / 4 + 4]) {
          const data = new Int32Array(length);
          for (let index = 0; index < length; index++) data[index] = index * (world.rank + 1);
          const root = name === "reduce" ? 1 : undefined;
          const apart = await world[name](data, "sum", { root });
          const inPlace = await world[name](data, "sum", { root, into: data });
          if (apart)
            expect(
              Buffer.compare(
                new Uint8Array(apart.buffer),
                new Uint8Array(data.buffer, 0, inPlace.byteLength),
              ),
            ).toBe(0);
        }
      }
    }
    return crossings;
  };
  for (const size of [2, 4]) expect((await runWorld({ size }, program))[0]).toBeGreaterThan(0);
});

test("`into` may overlap the input at another offset", async () => {
  await onRanks(3, async (world) => {
    for (const algorithm of eligible(world, "allreduce")) {
      const memory = Float64Array.from({ length: 41 }, (_, index) => index);
      const sum = await world.allreduce(memory.subarray(0, 40), "sum", {
        into: memory.subarray(1),
        algorithm,
      });
      expect([...sum]).toEqual(Array.from({ length: 40 }, (_, index) => 3 * index));
    }
  });
});

test("a matrix column is reduced in place, and the rest of the matrix is untouched", async () => {
  const results = await onRanks(3, async (world) => {
    const matrix = Int32Array.of(1, 2, 3, 4, 5, 6);
    const column = datatype.vector({ count: 3, blockLength: 1, stride: 2 }).over(matrix, { offset: 1 });
    const share = await world.reduceScatter(column, "prod");
    return [...(await world.allreduce(column, "sum", { into: column })), ...share];
  });
  expect(results).toEqual([8, 64, 216].map((share) => [1, 6, 3, 12, 5, 18, share]));
});

test("a built-in operator refuses a struct, whose bytes it would add", async () => {
  const record = datatype
    .struct({ fields: { mass: { type: Float64Array, offset: 0 } } })
    .over(new Uint8Array(8));
  await onRanks(2, async (world) => {
    await expect(world.allreduce(record, "sum")).rejects.toThrow(/^MPI_ERR_OP.*struct/);
    await expect(world.reduceScatter(record, "sum")).rejects.toThrow(/^MPI_ERR_OP.*struct/);
    const inter = await world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank });
    await expect(inter.reduceScatter(record, "sum")).rejects.toThrow(/^MPI_ERR_OP.*struct/);
  });
});
