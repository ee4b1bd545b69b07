import type { Channel } from "./channel";
import type { Mailbox } from "./mailbox";
import type { DroppedMessages } from "./mailboxes";
import type { Operations } from "./operations";
import type { SendQueue } from "./send-queue";
import type { FrameCounts } from "./wire";

/** What reports read of one rank's messaging. */
export interface MessagingState {
  /** In the world. */
  readonly rank: number;
  readonly operations: Pick<Operations, "count" | "pending" | "sawDisagreement" | "unobservedFailure">;
  /** Those that are not freed, by context. */
  readonly channels: ReadonlyMap<number, Channel>;
  /** Kept only for a rank that the coordinator polls. */
  readonly frames: FrameCounts | undefined;
  mailboxes(): ReadonlyMap<number, Mailbox>;
  sendQueues(): ReadonlyMap<number, Pick<SendQueue, "unfinished">>;
  /** The messages that were dropped because their communicator was freed. */
  dropped(): Iterable<DroppedMessages>;
}
