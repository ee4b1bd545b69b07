import { blockOwner, blockRange } from "./blocks";

test("blocks are what dealing the indices out one by one gives, made consecutive", () => {
  for (let size = 1; size <= 9; size++) {
    for (let length = 0; length <= 30; length++) {
      const owners = Array.from({ length }, (_, index) => index % size).sort();
      expect(owners.map((_, index) => blockOwner(index, length, { size }))).toEqual(owners);
      for (let rank = 0; rank < size; rank++) {
        const below = (limit) => owners.filter((owner) => owner < limit).length;
        expect(blockRange(length, { rank, size })).toEqual({ start: below(rank), end: below(rank + 1) });
      }
    }
  }
});

test("the longest range is cut without rounding", () => {
  const [length, size] = [Number.MAX_SAFE_INTEGER, 1000];
  const { start, end } = blockRange(length, { rank: 999, size });
  expect([BigInt(end - start), end]).toEqual([BigInt(length) / 1000n, length]);
  expect([start - 1, start, end - 1].map((index) => blockOwner(index, length, { size }))).toEqual([
    998, 999, 999,
  ]);
});

test("wrong arguments are named", () => {
  expect(() => blockRange(1.5, { rank: 0, size: 1 })).toThrow(/^MPI_ERR_COUNT: `length`/);
  expect(() => blockRange(4, { rank: 2, size: 2 })).toThrow(/^MPI_ERR_RANK/);
  expect(() => blockRange(4, 2)).toThrow(/^MPI_ERR_ARG: `size`/);
  expect(() => blockOwner(4, 4, { size: 2 })).toThrow(/^MPI_ERR_ARG: `index`/);
});
