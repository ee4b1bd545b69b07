import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { hierarchical } from "./hierarchical";
import { pipelinedTree } from "./pipelined-tree";
import { rectangle } from "./rectangle";
import { scatterAllgather } from "./scatter-allgather";
import { tree } from "./tree";

export const BCAST: readonly Algorithm<"bcast">[] = [
  binomial,
  tree,
  pipelinedTree,
  scatterAllgather,
  rectangle,
  hierarchical,
];
