// What the death of a rank does to a survivor's messaging in a fault-tolerant job. The rules are ULFM's.
import type { MpiError } from "../../../lib/errors";
import type { Frame } from "../ports/frames";
import type { Channel } from "./channel";
import type { Endpoint } from "./endpoint";

/**
 * Fails the channel's collectives for good, and its receives from that member or from any. Messages between
 * the other members go on.
 */
export function failMember({ mailbox }: Channel, peer: number, error: MpiError): void {
  mailbox.loss ??= error;
  mailbox.matcher.failPeer(peer, error);
  mailbox.collectives.fail(error);
}

/** `peer` is a world rank. Whole messages that it sent before can still be received. */
export function failPeer(endpoint: Endpoint, peer: number, error: MpiError): void {
  endpoint.failedPeers.set(peer, error);
  endpoint.failLinksTo(peer, error);
  const failedContexts = new Set<number>();
  for (const channel of endpoint.channels.values()) {
    if (!channel.members.includes(peer)) continue;
    failedContexts.add(channel.id);
    failMember(channel, peer, error);
  }
  endpoint.failTransfers(
    error,
    (frame: Frame) => frame.signature !== undefined && failedContexts.has(frame.context),
  );
  for (const operation of endpoint.operations.pending())
    if (operation.isShared && failedContexts.has(operation.scope.id)) operation.reject(error);
}
