// The messages that have come and were not received, which often show the slip behind a hang.
import { storageOf, VALUE_TYPE, wireTypeName } from "../../../lib/payload";
import type { Snapshot, UnreceivedMessage } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { MessagingState } from "../messaging/state";
import { ANY } from "../ports/frames";

const MOST_LISTED = 3;

/** What a receive or a probe asks for, or what a message is. */
export interface MatchKey {
  readonly context: number;
  /** A world rank. */
  readonly peer: number;
  readonly tag: number;
}

/** Empty unless they differ in exactly one thing. */
function soleDifference(wanted: MatchKey, message: MatchKey): string {
  const communicator = wanted.context !== message.context;
  const source = wanted.peer !== ANY && wanted.peer !== message.peer;
  const tag = wanted.tag !== ANY && wanted.tag !== message.tag;
  if (Number(communicator) + Number(source) + Number(tag) !== 1) return "";
  return communicator ? "communicator" : source ? "source" : "tag";
}

function describeData(type: number, byteLength: number): string {
  return type === VALUE_TYPE
    ? "a plain value"
    : `${wireTypeName(type)}(${byteLength / storageOf(type).bytes})`;
}

export function listUnreceived(
  messaging: MessagingState,
  wanted: readonly MatchKey[],
): Pick<Snapshot, "unreceived" | "unreceivedCount"> {
  const nearMisses: UnreceivedMessage[] = [];
  const others: UnreceivedMessage[] = [];
  let unreceivedCount = 0;
  for (const [context, { matcher }] of messaging.mailboxes()) {
    if (matcher.unreceivedCount === 0) continue;
    unreceivedCount += matcher.unreceivedCount;
    const scope = messaging.channels.get(context)?.name ?? "a communicator that is not open";
    for (const { from, envelope } of matcher.unreceived()) {
      const { source, tag, type, byteLength } = envelope;
      let difference = "";
      for (const pattern of wanted) difference ||= soleDifference(pattern, { context, peer: from.peer, tag });
      const list = difference === "" ? others : nearMisses;
      if (list.length < MOST_LISTED)
        list.push({ data: describeData(type, byteLength), source, tag, scope, difference });
    }
  }
  return { unreceived: [...nearMisses, ...others].slice(0, MOST_LISTED), unreceivedCount };
}
