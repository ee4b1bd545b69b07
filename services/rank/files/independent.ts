// One rank reads or writes its own pieces, with no help from the others.
import { bytesOf } from "../../../lib/element-types";
import type { Operation } from "../messaging/operation";
import type { Disk } from "./disk";
import type { Pieces, FileAccess } from "./selection";
import { Stripe, STRIPE_BYTES, writePieces } from "./stripe";

/** Ends early once the call has, as the array is then the program's again. */
function* stripesOf(
  call: Operation,
  { selection, data }: FileAccess,
): Generator<{ origin: number; pieces: Pieces; packed: Uint8Array }> {
  call.byteLength = selection.length;
  for (let from = 0, to; from < selection.length && !call.ended; from = to) {
    const origin = selection.positionOf(from);
    to = selection.countBefore(origin + STRIPE_BYTES);
    yield { origin, pieces: selection.piecesOf(from, to, origin), packed: bytesOf(data, from, to - from) };
  }
}

export async function writeAlone(call: Operation, disk: Disk, transfer: FileAccess): Promise<void> {
  for (const { origin, pieces, packed } of stripesOf(call, transfer))
    await writePieces(disk, origin, pieces, packed);
}

export async function readAlone(call: Operation, disk: Disk, transfer: FileAccess): Promise<void> {
  for (const { origin, pieces, packed } of stripesOf(call, transfer)) {
    const stripe = new Stripe(disk, origin);
    await stripe.read([pieces]);
    if (!call.ended) stripe.pack(pieces, packed);
    stripe.release();
  }
}
