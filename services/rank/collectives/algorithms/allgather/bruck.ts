// A rank holds its own block and those of the ranks after it. In each round it gets as many again from the rank just
// beyond them. The fewest rounds for any number of ranks; serves every call.
// Cost, for blocks of n bytes: ⌈log p⌉ α + (p - 1) nβ.
// Source: Bruck et al. (1997).
import type { Algorithm } from "../../algorithm";
import { exchangeBlocks, placesFrom } from "../../data/blocks";

export const bruck: Algorithm<"allgather"> = {
  name: "bruck",
  summary: "each rank doubles its run of blocks in each round",
  async run(team, own, places) {
    const { rank, size } = team;
    let held = [own];
    while (held.length < size) {
      const count = Math.min(held.length, size - held.length);
      const [to, from] = [(rank - held.length + size) % size, (rank + held.length) % size];
      held = held.concat(
        await exchangeBlocks(team, to, held.slice(0, count), from, placesFrom(places, size, from, count)),
      );
    }
    return held.map((_, owner) => held[(owner - rank + size) % size]!);
  },
};
