// Three steps: a barrier inside each node, a barrier among the nodes' leaders, and a release inside each node.
// Without the release, a rank would leave as soon as its own node had arrived. Ranks that share a process add a
// level in the same way.
// Cost, for n nodes of s ranks: ⌈log n⌉ α between nodes, and 2 ⌈log s⌉ α inside them.
// Source: Kielmann et al. (1999).
import { type Algorithm, needsHierarchy } from "../../algorithm";
import { NOTHING } from "../../data/cargo";
import { meetingsOf } from "../../shapes/layout";
import { binomial } from "../bcast/binomial";
import { dissemination } from "./dissemination";

export const hierarchical: Algorithm<"barrier"> = {
  name: "hierarchical",
  summary: "a barrier in each node, one among the leaders, and a release in each node",
  unfitFor: needsHierarchy,
  async run(whole) {
    const meetings = meetingsOf(whole);
    for (const { team } of meetings) await dissemination.run(team);
    for (const { team, top } of meetings.reverse()) if (!top) await binomial.run(team, NOTHING, 0);
  },
};
