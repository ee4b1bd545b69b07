// Recursive halving leaves each rank one block of the result, and the same pairs, in reverse, swap what they have.
// The least data in few rounds, for large arrays and built-in operators.
// Cost: 2 log p α + (2nβ + nγ)(p - 1)/p, and 2α + 2nβ + nγ more unless p is a power of two.
// Source: Rabenseifner (2004).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { boundary } from "../../data/cargo";
import { foldIn, foldOut, halve } from "../../phases/halving";
import { Fold } from "../../shapes/fold";

export const rabenseifner: Algorithm<"allreduce"> = {
  name: "rabenseifner",
  summary: "a reduce-scatter by recursive halving, then an allgather by recursive doubling",
  cannotServe: needsDivisible,
  async run(team, partial) {
    const fold = new Fold(team);
    const { core } = fold;
    await foldIn(team, fold, partial);
    if (core !== undefined) {
      const { length } = partial.payload.data;
      const rounds = await halve(core, asArray(partial), (member) => boundary(length, core.size, member));
      for (const { partner, kept, given } of rounds) {
        await core.exchange(partner, kept.payload, partner, given.replacing());
      }
    }
    await foldOut(team, fold, partial);
  },
};
