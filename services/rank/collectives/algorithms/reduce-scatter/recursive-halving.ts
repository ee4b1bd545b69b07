// In each round a rank gives half of its range to a partner, and combines the partner's share of the other half.
// For arrays and built-in operators.
// Cost: log p α + (nβ + nγ)(p - 1)/p, and 2α + nβ + nγ more unless p is a power of two.
// Source: Thakur, Rabenseifner and Gropp (2005).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { Span } from "../../data/cargo";
import { foldIn, halve } from "../../phases/halving";
import { Fold } from "../../shapes/fold";

export const recursiveHalving: Algorithm<"reduceScatter"> = {
  name: "recursive-halving",
  summary: "ranks swap half of their range, then a quarter, and so on",
  cannotServe: needsDivisible,
  async run(team, partial, offsets, result) {
    const fold = new Fold(team);
    const { core, twin } = fold;
    await foldIn(team, fold, partial);
    if (core === undefined) return team.recv(twin!, new Span({ type: partial.payload.type, data: result }));
    const { kept } = (
      await halve(core, asArray(partial), (member) => offsets[fold.firstRankOf(member)]!)
    )[0]!;
    kept.part(0, result.length).redirected(result).settle();
    if (twin !== undefined) await team.send(twin, kept.part(result.length, kept.output.length).payload);
  },
};
