import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { hierarchical } from "./hierarchical";
import { pipelinedTree } from "./pipelined-tree";
import { rabenseifner } from "./rabenseifner";
import { rectangle } from "./rectangle";
import { rectangleRing } from "./rectangle-ring";
import { recursiveDoubling } from "./recursive-doubling";
import { ring } from "./ring";
import { tree } from "./tree";

export const ALLREDUCE: readonly Algorithm<"allreduce">[] = [
  binomial,
  recursiveDoubling,
  tree,
  pipelinedTree,
  rabenseifner,
  ring,
  rectangle,
  rectangleRing,
  hierarchical,
];
