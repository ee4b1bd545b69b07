// Each node reduces to its leader, the leaders reduce to the leader of the root's node, and that one hands the result
// to the root. Needs consecutive ranks on each node unless the operator is commutative.
// Cost, for n nodes of up to s ranks: ⌈log s⌉ + 1 hops inside nodes, and ⌈log n⌉ between them.
// Source: Kielmann et al. (1999).
import { type Algorithm, needsHierarchy, needsRankOrder } from "../../algorithm";
import { meetingsOf } from "../../shapes/layout";
import { binomial } from "./binomial";

export const hierarchical: Algorithm<"reduce"> = {
  name: "hierarchical",
  summary: "to each node's leader, then among the leaders",
  unfitFor: needsHierarchy,
  cannotServe: needsRankOrder,
  async run(whole, partial, root) {
    const last = whole.geometry.levels.at(-1)!;
    for (const { team, top } of meetingsOf(whole))
      await binomial.run(team, partial, top ? last.indexOf(root) : 0);
    const leader = last.meetingOf(root)[last.indexOf(root)]!;
    if (leader === root) return;
    if (whole.rank === leader) await whole.send(root, partial.payload);
    if (whole.rank === root) await whole.recv(leader, partial.replacing());
  },
};
