// Every rank sends its block straight to the root. No block moves twice: for large blocks, or few ranks.
// Cost, for blocks of n bytes: α + (p - 1) nβ, in p - 1 messages at the root.
// Source: Chan et al. (2007).
import type { Payload } from "../../../../../lib/payload";
import type { Algorithm } from "../../algorithm";
import { exchangeStaggered } from "../../phases/staggered";

export const linear: Algorithm<"gather"> = {
  name: "linear",
  summary: "every rank sends straight to the root",
  async run(team, own, root, places) {
    if (team.rank !== root) return team.send(root, own).then(() => []);
    const blocks = new Array<Payload>(team.size).fill(own);
    await exchangeStaggered(team, [], () => true, places, blocks);
    return blocks;
  },
};
