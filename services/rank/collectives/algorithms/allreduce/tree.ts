// A reduce up a k-ary tree, and a broadcast down it. Few hops and only 2p messages, for small data. Keeps rank order.
// Cost: log_k p (2α + 2k nβ + k nγ).
// Source: Hoefler and Moor (2014).
import type { Algorithm } from "../../algorithm";
import { flowUpAndDown } from "../../phases/tree-flow";
import { karyTree } from "../../shapes/trees";

export const tree: Algorithm<"allreduce"> = {
  name: "tree",
  summary: "up a k-ary tree and down again",
  run: (team, partial) => flowUpAndDown(team, karyTree(team, 0, team.settings.treeRadix), partial),
};
