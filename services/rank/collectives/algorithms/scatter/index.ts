import type { Algorithm } from "../../algorithm";
import { binomial } from "./binomial";
import { linear } from "./linear";

export const SCATTER: readonly Algorithm<"scatter">[] = [binomial, linear];
