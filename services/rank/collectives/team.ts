import type { Payload, Sink } from "../../../lib/payload";
import type { Settings } from "../../../lib/settings";
import type { CollectiveLink } from "../messaging/collective-link";
import { type Geometry, geometryOf } from "./shapes/geometry";

/**
 * All that an algorithm knows of the world: some ranks, numbered from 0, and the messages of one call between
 * them. Messages between two ranks keep their order, so algorithms may follow each other on one team.
 */
export class Team {
  readonly rank: number;
  readonly size: number;
  readonly #link: CollectiveLink;
  readonly #toChannel: ((rank: number) => number) | undefined;
  readonly #step: number;

  /** With `link` alone, every rank of its channel. */
  constructor(
    link: CollectiveLink,
    rank = link.channel.rank,
    size = link.channel.size,
    toChannel?: (rank: number) => number,
    step = 0,
  ) {
    this.rank = rank;
    this.size = size;
    this.#link = link;
    this.#toChannel = toChannel;
    this.#step = step;
  }

  get settings(): Settings {
    return this.#link.channel.settings;
  }

  /** Of the whole channel, so an algorithm that reads it cannot run on a subset. */
  get geometry(): Geometry {
    return geometryOf(this.#link.channel);
  }

  /** The data is lent until the promise settles, and the algorithm must not return before. */
  send(peer: number, payload: Payload): Promise<void> {
    return this.#link.send(this.#channelRank(peer), payload, this.#step);
  }

  recv<T>(peer: number, sink: Sink<T>): Promise<T> {
    return this.#link.receive(this.#channelRank(peer), sink, this.#step);
  }

  /** Sends and receives at once. Awaiting the send first would deadlock on a large message. */
  exchange<T>(to: number, payload: Payload, from: number, sink: Sink<T>): Promise<T> {
    return this.#link.exchange(this.#channelRank(to), payload, this.#channelRank(from), sink, this.#step);
  }

  /** The team of `ranks`, in that order. This rank is `ranks[index]`. */
  subset(ranks: readonly number[], index = ranks.indexOf(this.rank)): Team {
    return this.renumbered(index, ranks.length, (member) => ranks[member]!);
  }

  /** As `subset`, by a formula instead of a list: member i is rank `toRank(i)` of this team. */
  renumbered(index: number, size: number, toRank: (member: number) => number): Team {
    return new Team(this.#link, index, size, (member) => this.#channelRank(toRank(member)), this.#step);
  }

  /** The same ranks, with messages of their own, for flows that run at the same time. Lanes do not nest. */
  lane(index: number): Team {
    return new Team(this.#link, this.rank, this.size, this.#toChannel, this.#step + index);
  }

  #channelRank(rank: number): number {
    return this.#toChannel ? this.#toChannel(rank) : rank;
  }
}
