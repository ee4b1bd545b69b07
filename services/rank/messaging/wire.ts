import type { Settings } from "../../../lib/settings";
import { Frame, FrameKind } from "../ports/frames";
import type { Departure } from "../ports/transport";

/** What the two halves of a link to a peer need from their rank. */
export interface Wire {
  readonly settings: Settings;
  /** Each peer's share of this rank's receive budget, and so this rank's credit with each peer. */
  readonly creditBytes: number;
  /** The copies of buffered messages that this rank holds. */
  bufferedBytes: number;
  /** See the transport's. */
  readonly buffersCollectives: boolean;
  transmit(peer: number, frame: Frame, departure?: Departure): void;
  /** See the transport's. */
  recall(peer: number, frame: Frame): void;
}

/** A bound on the heap that a waiting message takes besides its data: frame, queue entries and array headers. */
export const MESSAGE_OVERHEAD_BYTES = 1024;

/**
 * The credit that a message holds from when it is sent until it is matched. A proposal is matched at once,
 * and a collective's offers are bounded by the limit on pending collectives.
 */
export function creditCost(frame: Frame): number {
  if (frame.kind === FrameKind.Eager) return frame.byteLength + MESSAGE_OVERHEAD_BYTES;
  return frame.kind === FrameKind.Rts && frame.signature === undefined ? MESSAGE_OVERHEAD_BYTES : 0;
}

/** A frame that answers the offer or proposal `id`. */
export function answer(kind: FrameKind, id: number): Frame {
  const frame = new Frame(kind);
  frame.id = id;
  return frame;
}
