// In round k, ranks that differ in bit k swap their partial results. Both put the lower rank's on the left, so they
// get the same bits, and rank order is kept. The fewest rounds, for small data.
// Cost: log p (α + nβ + nγ), and 2α + 2nβ + nγ more unless p is a power of two.
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Algorithm } from "../../algorithm";
import { foldIn, foldOut } from "../../phases/halving";
import { Fold } from "../../shapes/fold";

export const recursiveDoubling: Algorithm<"allreduce"> = {
  name: "recursive-doubling",
  summary: "ranks 1, 2, 4, … apart swap their partial results",
  async run(team, partial) {
    const fold = new Fold(team);
    const { core, twin } = fold;
    if (twin !== undefined) await foldIn(team, fold, partial);
    for (let distance = 1; core !== undefined && distance < core.size; distance *= 2) {
      const partner = core.rank ^ distance;
      await core.exchange(partner, partial.payload, partner, partial.combining(partner < core.rank, true));
    }
    if (twin !== undefined) await foldOut(team, fold, partial);
  },
};
