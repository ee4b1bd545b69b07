import type { Algorithm } from "../../algorithm";
import { bruck } from "./bruck";
import { recursiveDoubling } from "./recursive-doubling";
import { ring } from "./ring";

export const ALLGATHER: readonly Algorithm<"allgather">[] = [bruck, recursiveDoubling, ring];
