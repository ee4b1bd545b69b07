// Each rank combines the results of k children. Fewer hops than the binomial tree, for small data. Keeps rank order.
// Cost: log_k p (α + k nβ + k nγ).
// Source: Hoefler and Moor (2014).
import type { Algorithm } from "../../algorithm";
import { flowUp } from "../../phases/tree-flow";
import { karyTree } from "../../shapes/trees";

export const tree: Algorithm<"reduce"> = {
  name: "tree",
  summary: "up a k-ary tree",
  run: (team, partial, root) => flowUp(team, karyTree(team, root, team.settings.treeRadix), partial),
};
