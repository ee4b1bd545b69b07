import { wireTypeName } from "../../lib/payload";
import type { MessagingState } from "./messaging/state";
import type { Operation } from "./messaging/operation";
import type { Frame } from "./ports/frames";
import type { Windows } from "./rma/windows";

/** More of one kind than this are only counted. */
const MOST_LISTED = 3;

function listed(items: readonly string[], count = items.length): string {
  const rest = count - MOST_LISTED;
  return items.slice(0, MOST_LISTED).join("; ") + (rest > 0 ? `; and ${rest} more` : "");
}

function describeCall({ name, scope, peer, tag }: Operation): string {
  return `${name} on ${scope.name}${peer === undefined ? "" : `, peer ${peer}`}${tag === undefined ? "" : `, tag ${tag}`}`;
}

function describeMessage(
  { type, source, tag }: Pick<Frame, "type" | "source" | "tag">,
  scope?: string,
): string {
  return `${wireTypeName(type)} from rank ${source} with tag ${tag} on ${scope ?? "a freed communicator"}`;
}

/** Warns of what a program left undone, once every rank has finalized. */
export function reportLeftovers(
  messaging: MessagingState,
  windows: Windows,
  warn: (message: string) => void,
): void {
  const calls = messaging.operations.pending().map(describeCall);
  if (calls.length > 0) warn(`finalize cancels calls that are still pending: ${listed(calls)}`);

  const messages = [...messaging.mailboxes()].flatMap(([context, { matcher, loss }]) => {
    // A death leaves messages behind through no fault of the program's.
    if (loss) return [];
    const name = messaging.channels.get(context)?.name;
    return matcher.unreceived().map(({ envelope }) => describeMessage(envelope, name));
  });
  let count = messages.length;
  for (const dropped of messaging.dropped()) {
    count += dropped.count;
    messages.push(...dropped.first.map((envelope) => describeMessage(envelope)));
  }
  if (count > 0) warn(`messages were never received: ${listed(messages, count)}`);

  // Every rank of a window knows of it, and one line is enough.
  const unfreed = [...windows.open]
    .filter(({ channel }) => channel.rank === 0 && !channel.mailbox.failure && !channel.mailbox.loss)
    .map(
      ({ channel, type, lengths }) =>
        `${channel.name} (${type.name}, ${lengths.reduce((sum, length) => sum + length)} elements)`,
    );
  if (unfreed.length > 0) warn(`windows were never freed: ${listed(unfreed)}`);
}
