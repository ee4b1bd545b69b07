// Segments go up a binary tree for each colour and come down it again, while later segments are still on their way
// up. For large arrays and built-in operators, on many ranks.
// Cost, with segments of m bytes: 2 log p (α + 2mβ + mγ) + 3nβ + 2nγ; with two colours, 2nβ + nγ.
// Source: Sanders, Speck and Träff (2009).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { pipelineOverTrees } from "../../phases/pipeline";
import { flowUpAndDown } from "../../phases/tree-flow";

export const pipelinedTree: Algorithm<"allreduce"> = {
  name: "pipelined-tree",
  summary: "in segments, up and down a binary tree for each colour",
  cannotServe: needsDivisible,
  async run(team, partial) {
    await pipelineOverTrees(team, asArray(partial), 0, flowUpAndDown);
    asArray(partial).assembled();
  },
};
