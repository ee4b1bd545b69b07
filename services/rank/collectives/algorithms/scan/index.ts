import type { Algorithm } from "../../algorithm";
import { pipelinedChain } from "./pipelined-chain";
import { recursiveDoubling } from "./recursive-doubling";

export const SCAN: readonly Algorithm<"scan">[] = [recursiveDoubling, pipelinedChain];
