// One rank's place in a tree, found in logarithmic time.
//
// In the binomial and k-ary trees every subtree is an unbroken run of ranks, whatever the root. So a reduction
// keeps rank order, and gather and scatter need no rotation.

/** The ranks from `first` up to but not including `end`, which `rank` leads. */
export interface Subtree {
  readonly rank: number;
  readonly first: number;
  readonly end: number;
}

export interface Branching {
  readonly parent: number | undefined;
  /** In the order to combine them: each joins the ranks so far at one end. Reversed, the order to send in. */
  readonly children: readonly { readonly rank: number }[];
}

export interface TreeNode extends Subtree, Branching {
  readonly children: readonly Subtree[];
}

interface RankAndSize {
  readonly rank: number;
  readonly size: number;
}

/** Halves the ranks again and again; the half without a leader gets its lowest rank for one. */
export function binomialTree({ rank, size }: RankAndSize, root: number): TreeNode {
  return descend(rank, size, root, ({ rank: leader, first, end }) => {
    const children: Subtree[] = [];
    while (end - first > 1) {
      const middle = first + 2 ** (31 - Math.clz32(end - first - 1));
      if (leader < middle) {
        children.push({ rank: middle, first: middle, end });
        end = middle;
      } else {
        children.push({ rank: first, first, end: middle });
        first = middle;
      }
    }
    return children.reverse();
  });
}

/** Cuts the ranks on the two sides of a leader into `radix` runs in all. */
export function karyTree({ rank, size }: RankAndSize, root: number, radix: number): TreeNode {
  return descend(rank, size, root, ({ rank: leader, first, end }) => {
    const [below, above] = [leader - first, end - leader - 1];
    const share = Math.min(Math.max(Math.round((radix * below) / (below + above)), 1), radix - 1);
    const runsBelow = below === 0 ? 0 : above === 0 ? radix : share;
    return [...runs(first, below, runsBelow).reverse(), ...runs(leader + 1, above, radix - runsBelow)];
  });
}

/**
 * A binary tree for each colour. Only the first half of a heap has children, so turning the other ranks by a
 * colour's share spreads the forwarding: with two colours, a rank forwards in one tree and is a leaf in the other.
 */
export function colouredTree(
  { rank, size }: RankAndSize,
  root: number,
  colour: number,
  colours: number,
): Branching {
  const others = size - 1;
  const turn = Math.floor((colour * others) / colours);
  const rankAt = (place: number): number =>
    place === 0 ? root : (root + 1 + ((place - 1 + turn) % others)) % size;
  const place = rank === root ? 0 : 1 + ((((rank - root + size) % size) - 1 - turn + others) % others);
  return {
    parent: place === 0 ? undefined : rankAt((place - 1) >> 1),
    children: [2 * place + 2, 2 * place + 1]
      .filter((child) => child < size)
      .map((child) => ({ rank: rankAt(child) })),
  };
}

function descend(
  rank: number,
  size: number,
  root: number,
  branch: (subtree: Subtree) => Subtree[],
): TreeNode {
  let subtree: Subtree = { rank: root, first: 0, end: size };
  let parent: number | undefined;
  while (subtree.rank !== rank) {
    parent = subtree.rank;
    subtree = branch(subtree).find(({ first, end }) => first <= rank && rank < end)!;
  }
  return { rank, first: subtree.first, end: subtree.end, parent, children: branch(subtree) };
}

function runs(start: number, length: number, most: number): Subtree[] {
  const count = Math.min(length, most);
  const subtrees: Subtree[] = [];
  for (let run = 0; run < count; run++) {
    const first = start + Math.floor((length * run) / count);
    subtrees.push({ rank: first, first, end: start + Math.floor((length * (run + 1)) / count) });
  }
  return subtrees;
}
