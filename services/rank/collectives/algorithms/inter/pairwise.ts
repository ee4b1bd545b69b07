// Every block goes straight to its rank of the other group, with staggered partners.
// Cost, for blocks of n bytes, a cap of c transfers and q ranks in the other group: ⌈q/c⌉ α + q nβ.
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Payload } from "../../../../../lib/payload";
import type { InterRuns } from "../../algorithm";
import { exchangeStaggered } from "../../phases/staggered";

export const alltoall: InterRuns["alltoall"] = async ({ whole, remote: { start, size } }, blocks, places) => {
  const byChannelRank = <T>(list: readonly T[]): (T | undefined)[] => [
    ...new Array<undefined>(start),
    ...list,
  ];
  const isRemote = (rank: number): boolean => rank >= start && rank < start + size;
  const received: Payload[] = [];
  await exchangeStaggered(whole, byChannelRank(blocks), isRemote, byChannelRank(places), received);
  return received.slice(start);
};
