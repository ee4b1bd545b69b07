import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { hierarchical } from "./hierarchical";
import { pipelinedTree } from "./pipelined-tree";
import { rectangle } from "./rectangle";
import { rectangleRing } from "./rectangle-ring";
import { reduceScatterGather } from "./reduce-scatter-gather";
import { tree } from "./tree";

export const REDUCE: readonly Algorithm<"reduce">[] = [
  binomial,
  tree,
  pipelinedTree,
  reduceScatterGather,
  rectangle,
  rectangleRing,
  hierarchical,
];
