// Each group reduces or gathers at its leader. The leader hands the result to the root, or swaps it with the other
// leader and passes what it got down to its own group. No other rank talks to the other group.
// Cost, for groups of up to p ranks: the binomial algorithm up, one hop across, and the binomial algorithm down.
// Source: MPICH's intercommunicator collectives, such as allreduce_inter_reduce_exchange_bcast.
import type { Payload } from "../../../../../lib/payload";
import type { Contribution, InterRuns } from "../../algorithm";
import { NOWHERE, receiveBlocks } from "../../data/blocks";
import { spreadBlocks } from "../../phases/spread";
import type { Team } from "../../team";
import { binomial as binomialGather } from "../gather/binomial";
import { binomial as binomialReduce } from "../reduce/binomial";
import { binomial as binomialScatter } from "../scatter/binomial";

async function reduceAtLeader(local: Team, own: Contribution): Promise<Payload[]> {
  if (local.size > 1) await binomialReduce.run(local, own.partial, 0);
  return own.finish();
}

export const reduce: InterRuns["reduce"] = async (teams, own, place) => {
  if (own === undefined) return receiveBlocks(teams.withRoot(), 1, [place]);
  const [result] = await reduceAtLeader(teams.local, own);
  if (result) await teams.withRoot().send(0, result);
  return [];
};

export const allreduce: InterRuns["allreduce"] = async (teams, own, place) => {
  const theirs = await teams.swapAtLeaders(await reduceAtLeader(teams.local, own), [place]);
  return spreadBlocks(teams.local, theirs, [place]);
};

export const reduceScatter: InterRuns["reduceScatter"] = async (teams, own, cut, place) => {
  const [theirs] = await teams.swapAtLeaders(await reduceAtLeader(teams.local, own), [undefined]);
  return binomialScatter.run(teams.local, theirs ? cut(theirs) : [], 0, place);
};

export const allgather: InterRuns["allgather"] = async (teams, own) => {
  const places = new Array<undefined>(teams.remote.size).fill(undefined);
  const ours = await binomialGather.run(teams.local, own, 0, NOWHERE);
  return spreadBlocks(teams.local, await teams.swapAtLeaders(ours, places), places);
};
