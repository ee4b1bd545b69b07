import fc from "fast-check";
import { Group } from "./group";

const all = new Group([0, 1, 2, 3, 4, 5, 6, 7], 3);
const inWorld = (group) => group.translateRanks([...Array(group.size).keys()], all);

test("set operations follow the standard's definitions, order included", () => {
  const ranks = fc.shuffledSubarray(inWorld(all));
  fc.assert(
    fc.property(ranks, ranks, (a, b) => {
      const [first, second] = [all.incl(a), all.incl(b)];
      const placeIn = (list, rank) => (list.includes(rank) ? list.indexOf(rank) : undefined);
      expect([inWorld(first), first.size, first.rank]).toEqual([a, a.length, placeIn(a, 3)]);
      expect(inWorld(all.excl(a))).toEqual(inWorld(all).filter((rank) => !a.includes(rank)));
      expect(inWorld(first.union(second))).toEqual([...new Set([...a, ...b])]);
      expect(inWorld(first.intersection(second))).toEqual(a.filter((rank) => b.includes(rank)));
      expect(inWorld(first.difference(second))).toEqual(a.filter((rank) => !b.includes(rank)));
      expect(first.translateRanks([...a.keys()], second)).toEqual(a.map((rank) => placeIn(b, rank)));
    }),
    { seed: 1 },
  );
});

test("compare tells order from membership", () => {
  const others = [[1, 2], [2, 1], [1, 3], [1], []].map((ranks) => all.incl([1, 2]).compare(all.incl(ranks)));
  expect(others).toEqual(["ident", "similar", "unequal", "unequal", "unequal"]);
});

test("ranges include both ends and may run backwards", () => {
  // prettier-ignore
  expect(inWorld(all.rangeIncl([[7, 2, -2], [0, 2]]))).toEqual([7, 5, 3, 0, 1, 2]);
  expect(inWorld(all.rangeExcl([[0, 8, 3]]))).toEqual([1, 2, 4, 5, 7]);
});

test("the null peer translates to itself", () => {
  expect(all.translateRanks([null, 5], all.incl(Int32Array.of(5)))).toEqual([null, 0]);
});

test.each([
  [() => all.incl([8]), "MPI_ERR_RANK: `ranks[0]`"],
  [() => all.excl([1, 1]), "MPI_ERR_RANK: rank 1 is named twice"],
  [() => all.incl(3), "MPI_ERR_ARG"],
  [() => all.incl([]).incl([0]), "the group is empty"],
  [() => all.union([1]), "MPI_ERR_GROUP"],
  [() => all.translateRanks([-1], all), "MPI_ERR_RANK"],
  [() => all.rangeIncl([[0, 3, 0]]), "MPI_ERR_ARG"],
  [() => all.rangeIncl([[3, 0]]), "MPI_ERR_ARG"],
  [() => all.rangeIncl([[0, 2 ** 31 - 1]]), "MPI_ERR_RANK"],
])("misuse %# is refused", (call, message) => {
  expect(call).toThrow(message);
});
