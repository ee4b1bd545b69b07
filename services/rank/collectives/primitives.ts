// Building blocks for calls that are collective without being collectives, such as split. They run the general
// algorithms on a link that the caller holds, or on a team cut from it, and may follow each other there.
import { fromPayload, toPayload } from "../datatypes/payloads";
import type { CollectiveLink } from "../messaging/collective-link";
import { NOWHERE } from "./data/blocks";
import { ValueAccumulator } from "./data/value-accumulator";
import { flowDown } from "./phases/tree-flow";
import { generalAlgorithm } from "./selection/registry";
import { binomialTree } from "./shapes/trees";
import { Team } from "./team";

function teamOf(ranks: CollectiveLink | Team): Team {
  return ranks instanceof Team ? ranks : new Team(ranks);
}

/** Every rank's value, in rank order. */
export async function allgatherValues(ranks: CollectiveLink | Team, value: unknown): Promise<unknown[]> {
  const blocks = await generalAlgorithm("allgather").run(teamOf(ranks), toPayload(value), NOWHERE);
  return blocks.map(fromPayload);
}

/** The root's value, of any type and size. */
export async function broadcastValue(
  ranks: CollectiveLink | Team,
  value: unknown,
  root: number,
): Promise<unknown> {
  const team = teamOf(ranks);
  const cargo = new ValueAccumulator(toPayload(team.rank === root ? value : undefined), (own) => own);
  await flowDown(team, binomialTree(team, root), cargo);
  return fromPayload(cargo.payload);
}

export function barrierOn(ranks: CollectiveLink | Team): Promise<void> {
  return generalAlgorithm("barrier").run(teamOf(ranks));
}
