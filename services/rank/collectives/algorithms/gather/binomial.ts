// Each rank collects the blocks of its subtree and passes them up together. Serves every call.
// Cost, for blocks of n bytes: ⌈log p⌉ α + (p - 1) nβ.
// Source: Chan et al. (2007).
import type { Algorithm } from "../../algorithm";
import { placesFrom, receiveBlocks, sendBlocks } from "../../data/blocks";
import { binomialTree } from "../../shapes/trees";

export const binomial: Algorithm<"gather"> = {
  name: "binomial",
  summary: "blocks go up a binomial tree together",
  async run(team, own, root, places) {
    const { parent, children } = binomialTree(team, root);
    let held = [own];
    for (const { rank, first, end } of children) {
      const theirs = await receiveBlocks(team, rank, placesFrom(places, team.size, first, end - first));
      held = rank < team.rank ? theirs.concat(held) : held.concat(theirs);
    }
    if (parent === undefined) return held;
    await sendBlocks(team, parent, held);
    return [];
  },
};
