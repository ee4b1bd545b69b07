// The data spreads through the root's own node, then among the nodes' leaders, then through the other nodes. With
// nodes [0 1 2] and [3 4] and root 1: 1 reaches 0 and 2, 0 reaches 3, and 3 reaches 4. Each node gets one copy.
// Cost, for n nodes of up to s ranks: ⌈log n⌉ hops between nodes, and up to 2 ⌈log s⌉ inside them.
// Source: Kielmann et al. (1999).
import { type Algorithm, needsHierarchy } from "../../algorithm";
import { type Meeting, meetingsOf } from "../../shapes/layout";
import { binomial } from "./binomial";

export const hierarchical: Algorithm<"bcast"> = {
  name: "hierarchical",
  summary: "among the nodes' leaders, and from each leader through its node",
  unfitFor: needsHierarchy,
  async run(whole, data, root) {
    const elsewhere: Meeting[] = [];
    for (const meeting of meetingsOf(whole)) {
      const { team, level } = meeting;
      const aboveRoot = level.meetingOf(root) === level.meetingOf(whole.rank);
      if (aboveRoot) await binomial.run(team, data, level.indexOf(root));
      else elsewhere.unshift(meeting);
    }
    for (const { team } of elsewhere) await binomial.run(team, data, 0);
  },
};
