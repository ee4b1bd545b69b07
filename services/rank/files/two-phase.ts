// Collective reads and writes by two-phase I/O, as in ROMIO (Thakur, Gropp and Lusk, 1999). The range that the ranks
// touch is cut into domains of whole stripes, and each domain has one rank, its aggregator, that alone reads or
// writes there. In a round, each aggregator serves the next stripe of its domain that any rank touches, and trades
// the pieces with their ranks. Domains are in rank order, so a rank that holds a band of the file sends next to nothing.
// Cost for a round: one allgather, and two messages between each aggregator and each rank with pieces in its stripe.
import { bytesOf } from "../../../lib/element-types";
import { arrayPayload, ArraySink } from "../../../lib/payload";
import { boundary } from "../collectives/data/cargo";
import { Team } from "../collectives/team";
import type { FileCall } from "./collective-call";
import type { Disk } from "./disk";
import { readAlone, writeAlone } from "./independent";
import type { Pieces, Selection, FileAccess } from "./selection";
import { Stripe, STRIPE_BYTES, writePieces } from "./stripe";

/** Every rank tells every other one number for each domain in each round. */
const MOST_DOMAINS = 64;

/** From this size, a piece costs less as a system call of its own than as a message. */
const LARGE_PIECE_BYTES = 16 * 1024;

/** The stripes that one rank touches, from `low` up to `high`. */
interface Reach {
  readonly low: number;
  readonly high: number;
  readonly hasSmallPieces: boolean;
}

/** What this rank has in one aggregator's stripe. */
interface Share {
  readonly aggregator: number;
  readonly pieces: Pieces;
  readonly packed: Uint8Array;
}

interface StripeRound {
  /** In the stripes of other ranks. */
  readonly shares: readonly Share[];
  /** If this rank aggregates a stripe: its position, the other ranks with pieces in it, and this rank's own. */
  readonly served:
    { readonly origin: number; readonly clients: number[]; readonly own?: Share | undefined } | undefined;
}

function stripeOf(selection: Selection, index: number): number {
  return Math.floor(selection.positionOf(index) / STRIPE_BYTES);
}

/**
 * Every rank's reach, or undefined if each does best by itself. That is so for large pieces on one host, whose page
 * cache gathers them as an aggregator would.
 */
async function gatherReaches(
  { link, together }: FileCall,
  { selection }: FileAccess,
): Promise<Reach[] | undefined> {
  const { length } = selection;
  link.operation.byteLength = length;
  const reaches = await together((): Reach => {
    if (length === 0) return { low: Infinity, high: 0, hasSmallPieces: false };
    const hasSmallPieces = selection.pieceBytes < LARGE_PIECE_BYTES;
    return { low: stripeOf(selection, 0), high: stripeOf(selection, length - 1) + 1, hasSmallPieces };
  });
  const hosts = new Set(link.channel.locations().map(({ host }) => host));
  return hosts.size > 1 || reaches.some(({ hasSmallPieces }) => hasSmallPieces) ? reaches : undefined;
}

/** `check` runs before each round and after the last, and what it throws fails the call on all ranks. */
async function* roundsOf(
  { rank, together }: FileCall,
  { selection, data }: FileAccess,
  reaches: readonly Reach[],
  check: () => void,
): AsyncGenerator<StripeRound> {
  const first = reaches.reduce((least, { low }) => Math.min(least, low), Infinity);
  const stripes = reaches.reduce((most, { high }) => Math.max(most, high), 0) - first;
  if (stripes <= 0) return;

  const count = Math.min(reaches.length, stripes, MOST_DOMAINS);
  const indexAt = (domain: number): number =>
    selection.countBefore((first + boundary(stripes, count, domain)) * STRIPE_BYTES);
  const domains = Array.from({ length: count }, (_, domain) => ({
    aggregator: Math.floor((domain * reaches.length) / count),
    next: indexAt(domain),
    end: indexAt(domain + 1),
  }));

  for (;;) {
    const wishes = await together(() => {
      check();
      return Float64Array.from(domains, ({ next, end }) =>
        next < end ? stripeOf(selection, next) : Infinity,
      );
    });
    if (wishes.every((wish) => wish.every((stripe) => stripe === Infinity))) return;
    const shares: Share[] = [];
    let served: StripeRound["served"];
    for (const [index, domain] of domains.entries()) {
      const stripe = wishes.reduce((least, wish) => Math.min(least, wish[index]!), Infinity);
      if (stripe === Infinity) continue;
      const { aggregator, next } = domain;
      const origin = stripe * STRIPE_BYTES;
      let share: Share | undefined;
      if (wishes[rank]![index] === stripe) {
        const to = (domain.next = selection.countBefore(origin + STRIPE_BYTES));
        share = {
          aggregator,
          pieces: selection.piecesOf(next, to, origin),
          packed: bytesOf(data, next, to - next),
        };
      }
      if (aggregator === rank) {
        const clients = [...wishes.keys()].filter((peer) => peer !== rank && wishes[peer]![index] === stripe);
        served = { origin, clients, own: share };
      } else if (share) shares.push(share);
    }
    yield { shares, served };
  }
}

async function piecesFrom(team: Team, client: number): Promise<Pieces> {
  return (await team.recv(client, new ArraySink())).data as Pieces;
}

/** A failure of the disk must not keep this rank from its part in the round, so it waits to be told to all. */
class Failures {
  #first: { error: unknown } | undefined;

  get any(): boolean {
    return this.#first !== undefined;
  }

  readonly keep = (error: unknown): void => {
    this.#first ??= { error };
  };

  readonly check = (): void => {
    if (this.#first) throw this.#first.error;
  };
}

export async function writeTogether(call: FileCall, disk: Disk, transfer: FileAccess): Promise<void> {
  const reaches = await gatherReaches(call, transfer);
  if (!reaches) {
    await call.together(() => writeAlone(call.link.operation, disk, transfer));
    return;
  }
  const team = new Team(call.link);
  const failures = new Failures();
  /** One stripe goes to the disk while the next is gathered. */
  let writing: Promise<void> | undefined;

  const serve = async ({ origin, clients, own }: NonNullable<StripeRound["served"]>): Promise<void> => {
    if (clients.length === 0) {
      await writing;
      writing = writePieces(disk, origin, own!.pieces, own!.packed).catch(failures.keep);
      return;
    }
    const stripe = new Stripe(disk, origin);
    const arriving = clients.map(async (client) => {
      const pieces = await piecesFrom(team, client);
      await team.recv(client, stripe.sinkFor(pieces));
      return pieces;
    });
    if (own) stripe.sinkFor(own.pieces).write(0, own.packed);
    const lists = await Promise.all(arriving);
    await writing;
    writing = stripe.write(own ? [...lists, own.pieces] : lists).then(() => stripe.release(), failures.keep);
  };

  try {
    for await (const { shares, served } of roundsOf(call, transfer, reaches, failures.check)) {
      const sent = shares.flatMap(({ aggregator, pieces, packed }) =>
        [pieces, packed].map((array) => team.send(aggregator, arrayPayload(array))),
      );
      await Promise.all(served ? [...sent, serve(served)] : sent);
    }
  } finally {
    await writing;
  }
  await call.together(failures.check);
}

export async function readTogether(call: FileCall, disk: Disk, transfer: FileAccess): Promise<void> {
  const reaches = await gatherReaches(call, transfer);
  if (!reaches) {
    await call.together(() => readAlone(call.link.operation, disk, transfer));
    return;
  }
  const team = new Team(call.link);
  const failures = new Failures();

  const serve = async ({ origin, clients, own }: NonNullable<StripeRound["served"]>): Promise<void> => {
    const lists = await Promise.all(clients.map((client) => piecesFrom(team, client)));
    const stripe = new Stripe(disk, origin);
    await stripe.read(own ? [...lists, own.pieces] : lists).catch(failures.keep);
    // Each client may want the whole stripe, so only a few answers exist at once.
    const waiting = clients.entries();
    const answer = async (): Promise<void> => {
      for (const [index, client] of waiting)
        await team
          .lane(1)
          .send(client, arrayPayload(failures.any ? new Uint8Array(0) : stripe.pack(lists[index]!)));
    };
    const answered = Promise.all(
      Array.from({ length: Math.min(clients.length, team.settings.transfersInFlight) }, answer),
    );
    if (own && !failures.any && !call.link.operation.ended) stripe.pack(own.pieces, own.packed);
    await answered;
    stripe.release();
  };

  for await (const { shares, served } of roundsOf(call, transfer, reaches, failures.check)) {
    // Two aggregators may ask each other as they answer each other, so answers have a lane of their own.
    const fetched = shares.flatMap(({ aggregator, pieces, packed }): Promise<unknown>[] => [
      team.send(aggregator, arrayPayload(pieces)),
      team.lane(1).recv(aggregator, new ArraySink(packed)),
    ]);
    await Promise.all(served ? [...fetched, serve(served)] : fetched);
  }
}
