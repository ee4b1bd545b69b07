// The root sends each block straight to its rank. No block moves twice: for large blocks, or few ranks.
// Cost, for blocks of n bytes: α + (p - 1) nβ, in p - 1 messages at the root.
// Source: Chan et al. (2007).
import type { Algorithm } from "../../algorithm";
import { BlockSink, NOWHERE } from "../../data/blocks";
import { exchangeStaggered } from "../../phases/staggered";

export const linear: Algorithm<"scatter"> = {
  name: "linear",
  summary: "the root sends straight to every rank",
  async run(team, blocks, root, place) {
    if (team.rank !== root) return team.recv(root, new BlockSink(place));
    await exchangeStaggered(team, blocks, () => false, NOWHERE, []);
    return blocks[root]!;
  },
};
