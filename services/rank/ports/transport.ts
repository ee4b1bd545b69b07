import type { MpiError } from "../../../lib/errors";
import type { Frame } from "./frames";

/** Told when a frame has left, so that it will arrive even if this rank now computes for minutes. */
export interface Departure {
  departed(): void;
}

export interface FrameReceiver {
  /** The frame is the receiver's to keep, but its `bytes` are valid only during the call. */
  onFrame(peer: number, frame: Frame): void;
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
  /** Ends the loan of `frame.bytes` before the departure, where a peer would read them in place. */
  recall?(peer: number, frame: Frame): void;
  /** The coordinator passes on that `peer` has frames for this rank. */
  onDialRequest?(peer: number): void;
  close(): void;
}
