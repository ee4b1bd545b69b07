import type { Accumulator, ArrayAccumulator } from "../data/accumulator";
import type { Fold } from "../shapes/fold";
import type { Team } from "../team";

/** One round, in which this rank gave half of its range to `partner`, and kept the other. */
export interface Halving {
  readonly partner: number;
  readonly kept: ArrayAccumulator;
  readonly given: ArrayAccumulator;
}

/** In each pair of a fold, hands one rank's partial result to the rank that works for both. */
export async function foldIn(team: Team, { twin, core }: Fold, partial: Accumulator): Promise<void> {
  if (twin === undefined) return;
  await (core ? team.recv(twin, partial.combining(twin < team.rank)) : team.send(twin, partial.payload));
}

/** Hands the result back. */
export async function foldOut(team: Team, { twin, core }: Fold, partial: Accumulator): Promise<void> {
  if (twin === undefined) return;
  await (core ? team.send(twin, partial.payload) : team.recv(twin, partial.replacing()));
}

/**
 * A reduce-scatter among a power of two of ranks, which leaves rank r with the elements from `startOf(r)` to
 * `startOf(r + 1)`. Gives the rounds from the last to the first, the order in which a gather undoes them.
 */
export async function halve(
  team: Team,
  whole: ArrayAccumulator,
  startOf: (rank: number) => number,
): Promise<Halving[]> {
  const rounds: Halving[] = [];
  let range = whole;
  for (let distance = team.size / 2; distance >= 1; distance /= 2) {
    const partner = team.rank ^ distance;
    const first = team.rank - (team.rank % (2 * distance));
    const middle = startOf(first + distance) - startOf(first);
    const [low, high] = [range.part(0, middle), range.part(middle, range.output.length)];
    const [kept, given] = partner < team.rank ? [high, low] : [low, high];
    // A range is read again only after a gather has filled both of its halves.
    range.assembled();
    await team.exchange(partner, given.payload, partner, kept.combining(partner < team.rank));
    rounds.unshift({ partner, kept, given });
    range = kept;
  }
  return rounds;
}
