// MPI_Comm_create_group. Each member reports straight to the lowest one, which answers with the context. A tree
// would need the members to agree on its shape, which is the very thing to be checked.
import type { Channel } from "../messaging/channel";
import { allocateAlone } from "./child";
import { digestOf, disagreementOn } from "./plans";
import type { Conversation } from "./sideline";

/** The new context. `ranks` are the members as ranks of `parent`, in the group's order. */
export async function meetMembers(
  parent: Channel,
  ranks: readonly number[],
  conversation: Conversation,
): Promise<number> {
  const digest = digestOf(ranks);
  const hear = async (peer: number): Promise<number> => {
    const heard = await conversation.hear<{ digest?: string; context: number }>(peer);
    if (heard.digest === digest) return heard.context;
    throw disagreementOn(
      parent,
      "the group",
      `rank ${parent.rank} called createGroup, but rank ${peer} used that tag for another group or call. ` +
        "Every member must give the same ranks in the same order",
    );
  };
  const leader = ranks.reduce((lowest, rank) => Math.min(lowest, rank));
  if (parent.rank !== leader) {
    const [context] = await Promise.all([hear(leader), conversation.tell(leader, { digest })]);
    return context;
  }
  const others = ranks.filter((rank) => rank !== leader);
  const [context] = await Promise.all([allocateAlone(parent), Promise.all(others.map(hear))]);
  await Promise.all(others.map((rank) => conversation.tell(rank, { digest, context })));
  return context;
}
