// Each block goes round a ring that keeps each node's ranks adjacent, so that it enters each node once. For large
// blocks.
// Cost, for blocks of n bytes: (p - 1)(α + nβ).
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Payload } from "../../../../../lib/payload";
import type { Algorithm } from "../../algorithm";
import { BlockSink } from "../../data/blocks";

export const ring: Algorithm<"allgather"> = {
  name: "ring",
  summary: "each block goes round a ring with each node's ranks adjacent",
  async run(team, own, places) {
    const { rank, size, geometry } = team;
    const behind = (steps: number): number =>
      geometry.ring[(geometry.ringIndexOf[rank]! - steps + size) % size]!;
    const blocks = new Array<Payload>(size).fill(own);
    for (let step = 0; step < size - 1; step++) {
      const owner = behind(step + 1);
      blocks[owner] = await team.exchange(
        behind(-1),
        blocks[behind(step)]!,
        behind(1),
        new BlockSink(places[owner]),
      );
    }
    return blocks;
  },
};
