// Each node reduces to its leader, the leaders make an allreduce, and each leader broadcasts inside its node. Needs
// consecutive ranks on each node unless the operator is commutative.
// Cost, for nodes of up to s ranks: 2 ⌈log s⌉ hops inside nodes, and one allreduce among the leaders.
// Source: Kielmann et al. (1999).
import { type Algorithm, needsHierarchy, needsRankOrder } from "../../algorithm";
import { ArrayAccumulator } from "../../data/accumulator";
import { flowDown, flowUp } from "../../phases/tree-flow";
import { meetingsOf } from "../../shapes/layout";
import { binomialTree } from "../../shapes/trees";
import { rabenseifner } from "./rabenseifner";
import { recursiveDoubling } from "./recursive-doubling";

export const hierarchical: Algorithm<"allreduce"> = {
  name: "hierarchical",
  summary: "to each node's leader, among the leaders, and back through each node",
  unfitFor: needsHierarchy,
  cannotServe: needsRankOrder,
  async run(whole, partial) {
    const large =
      partial instanceof ArrayAccumulator && partial.output.byteLength > whole.settings.segmentBytes;
    const meetings = meetingsOf(whole);
    for (const { team, top } of meetings) {
      if (top) await (large ? rabenseifner : recursiveDoubling).run(team, partial);
      else await flowUp(team, binomialTree(team, 0), partial);
    }
    for (const { team, top } of meetings.reverse())
      if (!top) await flowDown(team, binomialTree(team, 0), partial);
  },
};
