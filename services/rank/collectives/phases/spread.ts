import type { Payload } from "../../../../lib/payload";
import { type Places, receiveBlocks, sendBlocks } from "../data/blocks";
import { binomialTree } from "../shapes/trees";
import type { Team } from "../team";

/** Takes member 0's blocks, of any types and sizes, down a binomial tree. There is one for each of `places`. */
export async function spreadBlocks(
  team: Team,
  blocks: readonly Payload[],
  places: Places,
): Promise<readonly Payload[]> {
  const { parent, children } = binomialTree(team, 0);
  const held = parent === undefined ? blocks : await receiveBlocks(team, parent, places);
  await Promise.all(children.toReversed().map((child) => sendBlocks(team, child.rank, held)));
  return held;
}
