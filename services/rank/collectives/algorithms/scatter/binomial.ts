// Each rank gets the blocks of its whole subtree, keeps its own and passes on the rest. Serves every call.
// Cost, for blocks of n bytes: ⌈log p⌉ α + (p - 1) nβ.
// Source: Chan et al. (2007).
import type { Algorithm } from "../../algorithm";
import { receiveBlocks, sendBlocks } from "../../data/blocks";
import { binomialTree } from "../../shapes/trees";

export const binomial: Algorithm<"scatter"> = {
  name: "binomial",
  summary: "blocks go down a binomial tree together",
  async run(team, blocks, root, place) {
    const { parent, children, first, end } = binomialTree(team, root);
    const own = team.rank - first;
    const places = Array.from({ length: end - first }, (_, index) => (index === own ? place : undefined));
    const held = parent === undefined ? blocks : await receiveBlocks(team, parent, places);
    const sends = children
      .toReversed()
      .map((child) => sendBlocks(team, child.rank, held.slice(child.first - first, child.end - first)));
    for (const sent of sends) await sent;
    return held[own]!;
  },
};
