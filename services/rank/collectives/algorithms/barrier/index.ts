import type { Algorithm } from "../../algorithm";
import { dissemination } from "./dissemination";
import { hierarchical } from "./hierarchical";
import { tree } from "./tree";

export const BARRIER: readonly Algorithm<"barrier">[] = [dissemination, tree, hierarchical];
