import { range } from "../../../../test/support/collectives";
import { binomialTree, colouredTree, karyTree } from "./trees";

/** The ranks in the order that a reduction combines them, and the tree's height. */
function walk(nodeOf, rank, parent) {
  const node = nodeOf(rank);
  if (node.parent !== parent) throw new Error(`${rank} takes ${node.parent} for its parent, not ${parent}`);
  let [ranks, height] = [[rank], 0];
  for (const child of node.children) {
    const below = walk(nodeOf, child.rank, rank);
    ranks = child.rank < rank ? [...below.ranks, ...ranks] : [...ranks, ...below.ranks];
    height = Math.max(height, below.height + 1);
  }
  return { ranks, height };
}

const shapes = [...range(34).slice(1), 1000].flatMap((size) =>
  (size < 100 ? range(size) : [0, 1, 499, 999]).map((root) => [size, root]),
);

test("the binomial tree keeps rank order and is logarithmic, for every root", () => {
  for (const [size, root] of shapes) {
    const { ranks, height } = walk((rank) => binomialTree({ rank, size }, root), root, undefined);
    expect(ranks).toEqual(range(size));
    expect(height).toBeLessThanOrEqual(Math.ceil(Math.log2(size)));
  }
});

test.each([2, 3, 8])("so does the %i-ary tree", (radix) => {
  for (const [size, root] of shapes) {
    const { ranks, height } = walk((rank) => karyTree({ rank, size }, root, radix), root, undefined);
    expect(ranks).toEqual(range(size));
    expect(height).toBeLessThanOrEqual(1 + Math.ceil(Math.log(size) / Math.log(radix)));
  }
});

test("with two colours, every tree spans all ranks, and no rank but the root forwards in both", () => {
  for (const [size, root] of shapes) {
    const [first, second] = [0, 1].map((colour) => (rank) => colouredTree({ rank, size }, root, colour, 2));
    for (const tree of [first, second])
      expect(walk(tree, root, undefined).ranks.sort((a, b) => a - b)).toEqual(range(size));
    expect(
      range(size).filter(
        (rank) => rank !== root && first(rank).children.length > 0 && second(rank).children.length > 0,
      ),
    ).toEqual([]);
  }
});
