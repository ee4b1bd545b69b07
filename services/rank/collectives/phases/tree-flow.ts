// Data down a tree, and partial results up one.
import type { Accumulator } from "../data/accumulator";
import type { Cargo } from "../data/cargo";
import type { Branching } from "../shapes/trees";
import type { Team } from "../team";

/** Above this, sends to several children would share the link, and delay the child with the most to do. */
const AT_ONCE_BYTES = 32 * 1024;

export async function flowDown(team: Team, { parent, children }: Branching, cargo: Cargo): Promise<void> {
  if (parent !== undefined) await team.recv(parent, cargo.replacing());
  const { payload } = cargo;
  const sends: Promise<void>[] = [];
  for (let index = children.length - 1; index >= 0; index--) {
    const sent = team.send(children[index]!.rank, payload);
    if (payload.data.byteLength > AT_ONCE_BYTES) await sent;
    else sends.push(sent);
  }
  for (const sent of sends) await sent;
}

/** Children are taken in a fixed order, not as they come, so that every run rounds alike. */
export async function flowUp(
  team: Team,
  { parent, children }: Branching,
  partial: Accumulator,
): Promise<void> {
  for (const { rank } of children) await team.recv(rank, partial.combining(rank < team.rank));
  if (parent !== undefined) await team.send(parent, partial.payload);
}

export async function flowUpAndDown(team: Team, tree: Branching, partial: Accumulator): Promise<void> {
  await flowUp(team, tree, partial);
  await flowDown(team, tree, partial);
}
