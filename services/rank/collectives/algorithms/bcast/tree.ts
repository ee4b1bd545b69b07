// Each rank passes the data to k children. Fewer hops than the binomial tree, for small data, whose sends overlap.
// Cost: log_k p (α + k nβ).
// Source: Hoefler and Moor (2014).
import type { Algorithm } from "../../algorithm";
import { flowDown } from "../../phases/tree-flow";
import { karyTree } from "../../shapes/trees";

export const tree: Algorithm<"bcast"> = {
  name: "tree",
  summary: "down a k-ary tree",
  run: (team, data, root) => flowDown(team, karyTree(team, root, team.settings.treeRadix), data),
};
