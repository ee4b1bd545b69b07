// A block that must go d ranks ahead makes one hop for each bit of d, together with all other blocks that have that
// bit. Few messages, but more data: for small blocks on many ranks.
// Cost, for blocks of n bytes: ⌈log p⌉ (α + nβ p/2).
// Source: Bruck et al. (1997).
import type { Algorithm } from "../../algorithm";
import { exchangeBlocks } from "../../data/blocks";

export const bruck: Algorithm<"alltoall"> = {
  name: "bruck",
  summary: "blocks travel together, in hops of 1, 2, 4, … ranks",
  async run(team, blocks, places) {
    const { rank, size } = team;
    const behind = (distance: number): number => (rank - distance + size) % size;
    // Indexed by the whole distance from a block's source to its destination.
    const held = blocks.map((_, distance) => blocks[(rank + distance) % size]!);
    for (let hop = 1; hop < size; hop *= 2) {
      const moving = [...held.keys()].filter((distance) => (distance & hop) !== 0);
      const leaving = moving.map((distance) => held[distance]!);
      const ends = moving.map((distance) => (distance < 2 * hop ? places[behind(distance)] : undefined));
      const arrived = await exchangeBlocks(team, (rank + hop) % size, leaving, behind(hop), ends);
      moving.forEach((distance, index) => (held[distance] = arrived[index]!));
    }
    return held.map((_, source) => held[behind(source)]!);
  },
};
