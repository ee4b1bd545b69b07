// A binomial reduce to rank 0, and a broadcast back down the same tree. Serves every call.
// Cost: ⌈log p⌉ (2α + 2nβ + nγ).
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Algorithm } from "../../algorithm";
import { flowUpAndDown } from "../../phases/tree-flow";
import { binomialTree } from "../../shapes/trees";

export const binomial: Algorithm<"allreduce"> = {
  name: "binomial",
  summary: "up a binomial tree and down again",
  run: (team, partial) => flowUpAndDown(team, binomialTree(team, 0), partial),
};
