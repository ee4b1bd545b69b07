// A reduce-scatter and an allgather on a ring: the least data for any number of ranks, but many steps. For large
// arrays and built-in operators. A long array goes round in rounds of one segment a rank, so that a block is still
// in the processor's cache when it is passed on.
// Cost: 2(p - 1) α + (2nβ + nγ)(p - 1)/p.
// Source: Patarasuk and Yuan (2009).
import { type Algorithm, asArray, needsDivisible } from "../../algorithm";
import type { ArrayAccumulator } from "../../data/accumulator";
import { pipeline } from "../../phases/pipeline";
import { allgatherOnRing, evenBlocks, reduceScatterOnRing } from "../../phases/ring";
import type { Team } from "../../team";

/** While one round waits for a block, the others keep the link busy. */
const ROUNDS_IN_FLIGHT = 4;

async function goRound(team: Team, partial: ArrayAccumulator): Promise<void> {
  const blocks = evenBlocks(partial, team.size);
  await reduceScatterOnRing(team, blocks);
  await allgatherOnRing(team, blocks);
}

export const ring: Algorithm<"allreduce"> = {
  name: "ring",
  summary: "a reduce-scatter and an allgather on a ring",
  cannotServe: needsDivisible,
  async run(team, partial) {
    await pipeline(team, asArray(partial), ROUNDS_IN_FLIGHT, goRound, team.size * team.settings.segmentBytes);
    asArray(partial).assembled();
  },
};
