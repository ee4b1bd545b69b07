import type { Algorithm } from "../../algorithm";
import { bruck } from "./bruck";
import { pairwise } from "./pairwise";

export const ALLTOALL: readonly Algorithm<"alltoall">[] = [pairwise, bruck];
