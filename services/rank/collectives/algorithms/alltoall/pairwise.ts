// Every block goes straight to its rank, with staggered partners and a cap on the transfers in flight. Serves every
// call.
// Cost, for blocks of n bytes and a cap of c: ⌈(p - 1)/c⌉ α + (p - 1) nβ, in p - 1 messages a rank.
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Payload } from "../../../../../lib/payload";
import type { Algorithm } from "../../algorithm";
import { exchangeStaggered } from "../../phases/staggered";

export const pairwise: Algorithm<"alltoall"> = {
  name: "pairwise",
  summary: "each block goes straight to its rank, with staggered partners",
  async run(team, blocks, places) {
    const received = new Array<Payload>(team.size).fill(blocks[team.rank]!);
    await exchangeStaggered(team, blocks, () => true, places, received);
    return received;
  },
};
