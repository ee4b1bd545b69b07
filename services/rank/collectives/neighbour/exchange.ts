// Every block goes straight to its neighbour, all at once.
// Cost, for d neighbours and blocks of n bytes: α + d nβ. A large block of a `v` form adds one α.
import type { Payload } from "../../../../lib/payload";
import type { Neighbourhood } from "../../topology/neighbourhood";
import type { FlatTarget } from "../calls/flat-target";
import { announcedLength, blockOrNotice, isLarge, isNotice } from "../calls/notices";
import { BlockSink, NOWHERE, type Places } from "../data/blocks";
import { NOTHING } from "../data/cargo";
import type { Team } from "../team";

/** Gives a block for each source, or undefined for an open edge or one that is not `expected`. */
export async function exchangeWithNeighbours(
  team: Team,
  { sources, destinations, opposed }: Neighbourhood,
  outgoing: readonly (Payload | undefined)[],
  places: Places,
  expected: (slot: number) => boolean = () => true,
): Promise<(Payload | undefined)[]> {
  // On a grid, blocks that go up and blocks that go down have a lane each.
  const [upward, downward] = [team, opposed ? team.lane(1) : team];
  const sends = destinations.map((dest, slot) => {
    const block = outgoing[slot];
    return dest === null || !block ? undefined : (slot % 2 === 0 ? downward : upward).send(dest, block);
  });
  const receives = sources.map((source, slot) =>
    source === null || !expected(slot)
      ? undefined
      : (slot % 2 === 0 ? upward : downward).recv(source, new BlockSink(places[slot])),
  );
  const blocks: (Payload | undefined)[] = [];
  for (const received of receives) blocks.push(await received);
  for (const sent of sends) await sent;
  return blocks;
}

/** Large blocks announce their lengths first, and then go straight to their places in `target`. */
export async function exchangeFlat(
  team: Team,
  neighbourhood: Neighbourhood,
  outgoing: readonly Payload[],
  target: FlatTarget,
): Promise<Payload[]> {
  const announcements = outgoing.map((block) => blockOrNotice(team, block));
  const heard = await exchangeWithNeighbours(team, neighbourhood, announcements, NOWHERE);
  const blocks = heard.map((block) => block ?? NOTHING.payload);
  const places = target.layOut(blocks.map(announcedLength));
  const large = outgoing.map((block) => (isLarge(team, block) ? target.shielded(block, false) : undefined));
  const followed = await exchangeWithNeighbours(team, neighbourhood, large, places, (slot) =>
    isNotice(blocks[slot]!),
  );
  return blocks.map((block, slot) => followed[slot] ?? block);
}
