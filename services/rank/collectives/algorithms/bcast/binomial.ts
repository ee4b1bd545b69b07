// Every rank that has the data passes it on, so that their number doubles in each round. Serves every call.
// Cost: ⌈log p⌉ (α + nβ).
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Algorithm } from "../../algorithm";
import { flowDown } from "../../phases/tree-flow";
import { binomialTree } from "../../shapes/trees";

export const binomial: Algorithm<"bcast"> = {
  name: "binomial",
  summary: "the ranks that have the data double in each round",
  run: (team, data, root) => flowDown(team, binomialTree(team, root), data),
};
