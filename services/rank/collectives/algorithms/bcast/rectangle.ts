// One phase for each dimension of the node-by-slot grid: down the root's column to one rank of every node, then
// along every row. Needs the same number of ranks on each node.
// Cost, for n nodes of s ranks: ⌈log n⌉ hops between nodes, and ⌈log s⌉ inside them.
// Source: Faraj et al. (2009).
import { type Algorithm, needsRectangle } from "../../algorithm";
import { columnOf, rowOf } from "../../shapes/layout";
import { binomial } from "./binomial";

export const rectangle: Algorithm<"bcast"> = {
  name: "rectangle",
  summary: "across the nodes in the root's slot, then inside each node",
  unfitFor: needsRectangle,
  async run(team, data, root) {
    const { nodeOf, slotOf } = team.geometry;
    if (slotOf[team.rank] === slotOf[root]) await binomial.run(columnOf(team), data, nodeOf[root]!);
    await binomial.run(rowOf(team), data, slotOf[root]!);
  },
};
