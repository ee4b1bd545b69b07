// One phase for each dimension of the node-by-slot grid: an allreduce along every row, then one along every column.
// No rank waits for a leader's release, but every rank talks to other nodes, so it is for small data. Needs the same
// number of ranks on each node, and consecutive ones unless the operator is commutative.
// Cost, for n nodes of s ranks: log s rounds inside nodes, and log n between them.
// Source: Faraj et al. (2009).
import { type Algorithm, needsRankOrder, needsRectangle } from "../../algorithm";
import { columnOf, rowOf } from "../../shapes/layout";
import { recursiveDoubling } from "./recursive-doubling";

export const rectangle: Algorithm<"allreduce"> = {
  name: "rectangle",
  summary: "inside each node, then across the nodes in every slot",
  unfitFor: needsRectangle,
  cannotServe: needsRankOrder,
  async run(team, partial) {
    await recursiveDoubling.run(rowOf(team), partial);
    await recursiveDoubling.run(columnOf(team), partial);
  },
};
