import type { MpiError } from "../../../lib/errors";
import type { Landing } from "../../../lib/landing";
import type { Frame } from "./frames";

/** Told when a frame has left, so that it will arrive even if this rank now computes for minutes. */
export interface Departure {
  departed(): void;
}

/** A transport copies a frame's bytes up to this size in one go. Larger ones it may send from where they lie. */
export const COPIED_BYTES = 16 * 1024;

/** Takes the rest of a partial frame. The peer's next frame comes only after `end`. */
export interface FrameLanding extends Landing {
  /** `isIntact` is false if the sender has recalled the frame. */
  end(isIntact: boolean): void;
}

export interface FrameReceiver {
  /**
   * The frame is the receiver's to keep, but its `bytes` are valid only during the call. For a partial frame, the
   * result says where the rest goes, and undefined drops it.
   */
  onFrame(peer: number, frame: Frame): FrameLanding | undefined;
  /** Final: nothing more goes to this peer or comes from it. */
  onPeerLost(peer: number, error: MpiError): void;
}

/** Ordered, exactly-once frames between world ranks. A rank never sends to itself through it. */
export interface Transport {
  /** A buffered message moves even while its sender computes, as only a simulated one can. */
  readonly buffersCollectives?: boolean;
  /** Some peers can read a shared array where it lies. */
  readonly sharesMemory?: boolean;
  /** Whether frames to this peer go through shared memory, where a handshake costs next to nothing. */
  isInProcess?(peer: number): boolean;
  /** Called once, before the first `send`. */
  listen(receiver: FrameReceiver): void;
  /** Borrows `frame.bytes` until the departure. Calls nothing back before it returns. */
  send(peer: number, frame: Frame, departure?: Departure): void;
  /** Ends the loan of `frame.bytes` before the departure. If they are being read, the frame does not arrive intact. */
  recall?(peer: number, frame: Frame): void;
  /** Once this returns, nothing is read into the `room` that the landing for this peer has given. */
  forgetRoom?(peer: number): void;
  /** The roster has more members now. */
  onGrowth?(): void;
  close(): void;
}
