// Rabenseifner's reduce: recursive halving leaves each rank one block of the result, and the same pairs, in reverse,
// gather the blocks at the root. All ranks share the arithmetic. For large arrays and built-in operators.
// Cost: 2 log p α + (2nβ + nγ)(p - 1)/p, and α + nβ + nγ more unless p is a power of two.
// Source: Rabenseifner (2004).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { boundary } from "../../data/cargo";
import { foldIn, halve } from "../../phases/halving";
import { Fold } from "../../shapes/fold";

export const reduceScatterGather: Algorithm<"reduce"> = {
  name: "reduce-scatter-gather",
  summary: "recursive halving, then a binomial gather",
  cannotServe: needsDivisible,
  async run(team, partial, root) {
    const fold = new Fold(team, root);
    const { core } = fold;
    await foldIn(team, fold, partial);
    if (core === undefined) return;
    const { length } = partial.payload.data;
    const rounds = await halve(core, asArray(partial), (member) => boundary(length, core.size, member));
    for (const { partner, kept, given } of rounds) {
      const partnerIsNearerRoot = ((core.rank ^ fold.memberOf(root)) & (core.rank ^ partner)) !== 0;
      if (partnerIsNearerRoot) return core.send(partner, kept.payload);
      await core.recv(partner, given.replacing());
    }
  },
};
