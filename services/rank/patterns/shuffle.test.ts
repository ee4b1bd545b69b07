import { seededRandom } from "../../../lib/random";
import { runWorld } from "../../../test/support/world";
import { shuffle } from "./shuffle";

const KEYS = [null, true, 1, "1", 1n, NaN, -0, 0, ...Array.from({ length: 50 }, (_, at) => `key ${at}`)];

/** Rank 1 has none. */
function recordsOf(rank) {
  const random = seededRandom(rank);
  const length = rank === 1 ? 0 : 700 * (rank + 1);
  return Array.from({ length }, (_, at) => [KEYS[Math.floor(random() * KEYS.length)], 10_000 * rank + at]);
}

async function collect(batches) {
  const all = [];
  for await (const batch of batches) all.push(...batch);
  return all;
}

function grouped(records) {
  const groups = new Map();
  for (const [key, value] of records) groups.set(key, [...(groups.get(key) ?? []), value].sort());
  return groups;
}

describe.each([1, 2, 5])("on %d ranks", (size) => {
  const expected = grouped(Array.from({ length: size }, (_, rank) => recordsOf(rank)).flat());

  test("every record comes once, and all of a key's to one rank", async () => {
    const results = await runWorld({ size }, (world) => collect(shuffle(world, recordsOf(world.rank))));
    expect(grouped(results.flat())).toEqual(expected);
    expect(results.reduce((keys, own) => keys + grouped(own).size, 0)).toBe(expected.size);
  });

  test("with a combiner each key comes once, at the rank that `owner` names", async () => {
    const results = await runWorld({ size }, (world) => {
      async function* records() {
        yield* recordsOf(world.rank);
      }
      return collect(shuffle(world, records(), { combine: (a, b) => a + b, owner: () => size - 1 }));
    });
    const sums = [...expected].map(([key, values]) => [key, [values.reduce((a, b) => a + b)]]);
    expect(grouped(results.at(-1))).toEqual(new Map(sums));
    expect(results.slice(0, -1).flat()).toEqual([]);
  });
});

test("a rank that all flood gets about a megabyte at a time", async () => {
  const [largest] = await runWorld({ size: 4 }, async (world) => {
    const records = Array.from({ length: 400 }, () => [0, new Uint8Array(10_000)]);
    let most = 0;
    for await (const { length } of shuffle(world, records, { owner: () => 0 })) most = Math.max(most, length);
    return most * 10_000;
  });
  expect(largest).toBeGreaterThan(2 ** 19);
  expect(largest).toBeLessThan(1.1 * 2 ** 20);
});

test.each([
  ["typed arrays", new Uint8Array(100_000)],
  ["text in objects", { pages: [{ text: "x".repeat(100_000) }] }],
])("rounds stay small when large %s follow tiny records", async (_, large) => {
  const [most] = await runWorld({ size: 2 }, async (world) => {
    const records = [...Array(20_000).fill([0, 0]), ...Array(100).fill([1, large])];
    let most = 0;
    for await (const batch of shuffle(world, records, { owner: () => 0 }))
      most = Math.max(most, batch.filter(([key]) => key === 1).length);
    return most;
  });
  expect(most * 100_000).toBeLessThan(1.5 * 2 ** 20);
});

test.each([
  ["a key that is an object", [[{}, 1]], {}, /^MPI_ERR_TYPE: a key of shuffle/],
  ["a record that is no pair", [5], {}, /^MPI_ERR_ARG: a record of shuffle is a pair/],
  [
    "an owner that is no rank",
    [[1, 1]],
    { owner: () => 2 },
    /^MPI_ERR_RANK: `owner` must give a rank from 0 to 1/,
  ],
])("%s fails the shuffle on every rank", async (_, records, options, cause) => {
  const failures = await runWorld({ size: 2 }, (world) =>
    collect(shuffle(world, world.rank === 0 ? records : [], options)).catch(({ message }) => message),
  );
  expect(failures).toEqual([
    expect.stringMatching(cause),
    expect.stringMatching(/^MPI_ERR_REVOKED.*rank 0 gave it up/),
  ]);
});

test("a rank that leaves its loop early leaves none waiting", async () => {
  const [, failure] = await runWorld({ size: 2 }, async (world) => {
    const batches = shuffle(world, recordsOf(0));
    if (world.rank === 1) return collect(batches).catch(({ message }) => message);
    await batches.next();
    await batches.return();
  });
  expect(failure).toMatch(/^MPI_ERR_REVOKED.*left its loop early/);
});
