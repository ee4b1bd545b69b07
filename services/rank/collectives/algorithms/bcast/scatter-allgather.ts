// Van de Geijn's broadcast: a binomial scatter gives each rank one block, and the blocks go round a ring. A rank is
// not sent the blocks that it saw in the scatter. For large data on few ranks.
// Cost: (⌈log p⌉ + p - 1) α + 2nβ (p - 1)/p.
// Source: Chan et al. (2007).
import type { Algorithm } from "../../algorithm";
import { boundary, type Span } from "../../data/cargo";
import { binomialTree, type Subtree } from "../../shapes/trees";

export const scatterAllgather: Algorithm<"bcast"> = {
  name: "scatter-allgather",
  summary: "a binomial scatter, then the blocks go round a ring",
  async run(team, data, root) {
    const { rank, size } = team;
    const { length } = data.payload.data;
    const blocks = (first: number, end: number): Span =>
      data.part(boundary(length, size, first), boundary(length, size, end));

    const node = binomialTree(team, root);
    if (node.parent !== undefined) await team.recv(node.parent, blocks(node.first, node.end));
    for (const child of node.children.toReversed()) {
      await team.send(child.rank, blocks(child.first, child.end).payload);
    }

    const next = binomialTree({ rank: (rank + 1) % size, size }, root);
    const lacks = ({ first, end }: Subtree, block: number): boolean => block < first || block >= end;
    for (let step = 0; step < size - 1; step++) {
      const leaving = (rank - step + size) % size;
      const arriving = (leaving - 1 + size) % size;
      const sent = lacks(next, leaving) && team.send(next.rank, blocks(leaving, leaving + 1).payload);
      if (lacks(node, arriving)) await team.recv((rank - 1 + size) % size, blocks(arriving, arriving + 1));
      if (sent) await sent;
    }
  },
};
