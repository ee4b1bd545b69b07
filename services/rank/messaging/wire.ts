import type { BufferPool } from "../../../lib/buffer-pool";
import type { Settings } from "../../../lib/settings";
import type { Clock } from "../ports/clock";
import { Frame, FrameKind } from "../ports/frames";
import type { Departure } from "../ports/transport";

/** What the two halves of a link to a peer need from their rank. */
export interface Wire {
  readonly settings: Settings;
  readonly clock: Clock;
  /** For messages that come before their receive. */
  readonly spareBuffers: BufferPool;
  /** The copies of buffered messages that this rank holds. */
  bufferedBytes: number;
  /** See the transport's. */
  readonly buffersCollectives: boolean;
  transmit(peer: number, frame: Frame, departure?: Departure): void;
  /** See the transport's. */
  recall(peer: number, frame: Frame): void;
  /** See the transport's. */
  forgetRoom(peer: number): void;
  /** A frame from this peer has come in full. */
  countArrival(peer: number): void;
}

/** A bound on the heap that a waiting message takes besides its data: frame, queue entries and array headers. */
export const MESSAGE_OVERHEAD_BYTES = 1024;

/**
 * The credit that a message holds from when it is sent until it is matched. A proposal is matched at once,
 * and a collective's RTS frames are bounded by the limit on pending collectives.
 */
export function creditCost(frame: Frame): number {
  if (frame.kind === FrameKind.Eager) return frame.byteLength + MESSAGE_OVERHEAD_BYTES;
  return frame.kind === FrameKind.Rts && frame.signature === undefined ? MESSAGE_OVERHEAD_BYTES : 0;
}

/** A frame that answers the RTS or proposal `id`. */
export function answer(kind: FrameKind, id: number): Frame {
  const frame = new Frame(kind);
  frame.id = id;
  return frame;
}

/** A frame that moves or asks for credit. */
export function creditFrame(kind: FrameKind, bytes: number): Frame {
  const frame = new Frame(kind);
  frame.byteLength = bytes;
  return frame;
}
