// As with the launcher's link, a registered symbol lets every copy of the package in a thread find the seat.
import type { Seat } from "./arena";

const SEAT = Symbol.for("rankwire.seat.v1");

export function takeSeat(seat: Seat): void {
  Object.defineProperty(globalThis, SEAT, { value: seat });
}

/** Undefined unless this thread is one of several ranks in its process. */
export function findSeat(): Seat | undefined {
  return (globalThis as { [SEAT]?: Seat })[SEAT];
}
