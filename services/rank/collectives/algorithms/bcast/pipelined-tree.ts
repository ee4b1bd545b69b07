// Segments go down a binary tree, and a rank forwards one while it receives the next. With several colours, the
// segments take turns over as many trees, so that the leaves of one forward in another. For large data.
// Cost, with segments of m bytes: log p (α + 2mβ) + 2nβ.
// Source: Sanders, Speck and Träff (2009).
import type { Algorithm } from "../../algorithm";
import { pipelineOverTrees } from "../../phases/pipeline";
import { flowDown } from "../../phases/tree-flow";

export const pipelinedTree: Algorithm<"bcast"> = {
  name: "pipelined-tree",
  summary: "in segments, down a binary tree for each colour",
  run: (team, data, root) => pipelineOverTrees(team, data, root, flowDown),
};
