import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { recursiveHalving } from "./recursive-halving";
import { ring } from "./ring";

export const REDUCE_SCATTER: readonly Algorithm<"reduceScatter">[] = [binomial, recursiveHalving, ring];
