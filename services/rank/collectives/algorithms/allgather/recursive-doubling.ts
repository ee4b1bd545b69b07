// In round k, ranks that differ in bit k swap all the blocks that they hold. Both directions of a connection are
// used at once, and the early rounds stay among neighbours.
// Cost, for blocks of n bytes: log p α + (p - 1) nβ, and 2α + p nβ more unless p is a power of two.
// Source: Thakur, Rabenseifner and Gropp (2005).
import type { Algorithm } from "../../algorithm";
import { BlockSink, exchangeBlocks, placesFrom, receiveBlocks, sendBlocks } from "../../data/blocks";
import { Fold } from "../../shapes/fold";

export const recursiveDoubling: Algorithm<"allgather"> = {
  name: "recursive-doubling",
  summary: "ranks 1, 2, 4, … apart swap all that they hold",
  async run(team, own, places) {
    const { rank, size } = team;
    const fold = new Fold(team);
    const { core, twin } = fold;
    if (core === undefined) {
      await team.send(twin!, own);
      const others = await receiveBlocks(team, twin!, placesFrom(places, size, 0, size).toSpliced(rank, 1));
      return others.toSpliced(rank, 0, own);
    }
    let held = twin === undefined ? [own] : [own, await team.recv(twin, new BlockSink(places[twin]))];
    for (let distance = 1; distance < core.size; distance *= 2) {
      const partner = core.rank ^ distance;
      const firstMember = partner - (partner % distance);
      const first = fold.firstRankOf(firstMember);
      const count = fold.firstRankOf(firstMember + distance) - first;
      const theirs = await exchangeBlocks(
        core,
        partner,
        held,
        partner,
        placesFrom(places, size, first, count),
      );
      held = partner < core.rank ? theirs.concat(held) : held.concat(theirs);
    }
    if (twin !== undefined) await sendBlocks(team, twin, held.toSpliced(twin, 1));
    return held;
  },
};
