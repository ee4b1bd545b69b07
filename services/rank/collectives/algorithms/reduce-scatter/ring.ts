// Each block goes once round a ring, collects every rank's share, and ends at its owner. For large arrays and
// built-in operators.
// Cost: (p - 1) α + (nβ + nγ)(p - 1)/p.
// Source: Chan et al. (2007).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import { reduceScatterOnRing } from "../../phases/ring";
import { ringOf } from "../../shapes/layout";

export const ring: Algorithm<"reduceScatter"> = {
  name: "ring",
  summary: "each block goes round a ring with each node's ranks adjacent",
  cannotServe: needsDivisible,
  async run(team, partial, offsets, result) {
    const blocks = team.geometry.ring.map((owner) => {
      const block = asArray(partial).part(offsets[owner]!, offsets[owner + 1]!);
      return owner === team.rank ? block.redirected(result) : block;
    });
    await reduceScatterOnRing(ringOf(team), blocks);
  },
};
