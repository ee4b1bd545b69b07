// Building blocks for calls that are collective without being collectives, such as split. They run the general
// algorithms on a link that the caller holds, and may follow each other there.
import { fromPayload, toPayload } from "../datatypes/payloads";
import type { CollectiveLink } from "../messaging/collective-link";
import { NOWHERE } from "./data/blocks";
import { ValueAccumulator } from "./data/value-accumulator";
import { flowDown } from "./phases/tree-flow";
import { generalAlgorithm } from "./selection/registry";
import { binomialTree } from "./shapes/trees";
import { Team } from "./team";

/** Every rank's value, in rank order. */
export async function allgatherValues(link: CollectiveLink, value: unknown): Promise<unknown[]> {
  const blocks = await generalAlgorithm("allgather").run(new Team(link), toPayload(value), NOWHERE);
  return blocks.map(fromPayload);
}

/** The root's value, of any type and size. */
export async function broadcastValue(link: CollectiveLink, value: unknown, root: number): Promise<unknown> {
  const team = new Team(link);
  const cargo = new ValueAccumulator(toPayload(team.rank === root ? value : undefined), (own) => own);
  await flowDown(team, binomialTree(team, root), cargo);
  return fromPayload(cargo.payload);
}

export function barrierOn(link: CollectiveLink): Promise<void> {
  return generalAlgorithm("barrier").run(new Team(link));
}
