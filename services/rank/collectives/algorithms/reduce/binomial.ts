// Partial results meet in pairs, so that their number halves in each round. Keeps rank order for any root, and
// serves every call.
// Cost: ⌈log p⌉ (α + nβ + nγ).
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Algorithm } from "../../algorithm";
import { flowUp } from "../../phases/tree-flow";
import { binomialTree } from "../../shapes/trees";

export const binomial: Algorithm<"reduce"> = {
  name: "binomial",
  summary: "the partial results halve in number in each round",
  run: (team, partial, root) => flowUp(team, binomialTree(team, root), partial),
};
