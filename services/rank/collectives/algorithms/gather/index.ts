import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { linear } from "./linear";

export const GATHER: readonly Algorithm<"gather">[] = [binomial, linear];
