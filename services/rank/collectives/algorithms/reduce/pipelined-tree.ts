// Segments go up a binary tree for each colour, and a rank forwards one while it combines the next. For large
// arrays and built-in operators.
// Cost, with segments of m bytes: log p (α + 2mβ + 2mγ) + 2nβ + 2nγ.
// Source: Sanders, Speck and Träff (2009).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { pipelineOverTrees } from "../../phases/pipeline";
import { flowUp } from "../../phases/tree-flow";

export const pipelinedTree: Algorithm<"reduce"> = {
  name: "pipelined-tree",
  summary: "in segments, up a binary tree for each colour",
  cannotServe: needsDivisible,
  async run(team, partial, root) {
    await pipelineOverTrees(team, asArray(partial), root, flowUp);
    asArray(partial).assembled();
  },
};
