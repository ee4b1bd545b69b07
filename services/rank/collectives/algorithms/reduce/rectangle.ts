// One phase for each dimension of the node-by-slot grid: along every row to the root's slot, then up that column.
// Needs the same number of ranks on each node, and consecutive ones unless the operator is commutative.
// Cost, for n nodes of s ranks: ⌈log s⌉ hops inside nodes, and ⌈log n⌉ between them.
// Source: Faraj et al. (2009).
import { type Algorithm, needsRankOrder, needsRectangle } from "../../algorithm";
import { columnOf, rowOf } from "../../shapes/layout";
import { binomial } from "./binomial";

export const rectangle: Algorithm<"reduce"> = {
  name: "rectangle",
  summary: "inside each node, then across the nodes in the root's slot",
  unfitFor: needsRectangle,
  cannotServe: needsRankOrder,
  async run(team, partial, root) {
    const { nodeOf, slotOf } = team.geometry;
    await binomial.run(rowOf(team), partial, slotOf[root]!);
    if (slotOf[team.rank] === slotOf[root]) await binomial.run(columnOf(team), partial, nodeOf[root]!);
  },
};
