import { ANY, type Frame, FrameKind } from "../ports/frames";
import type { Arrival, Inbound } from "./inbound";
import { MessageQueue, type Pattern, type QueueNodes, PostedQueue } from "./pattern-queues";

/** A receive or a probe that waits for a message. */
export interface Posted extends Pattern {
  /** A receive takes the message over. A probe only reads the envelope. */
  match(from: Inbound, envelope: Frame): void;
  fail(reason: unknown): void;
}

interface Unexpected extends Arrival {
  places: QueueNodes<Unexpected>;
}

/** MPI's matching of point-to-point messages, for one context. */
export class Matcher {
  readonly #context: number;
  /** The peers that hold messages back. */
  readonly #backlogged: ReadonlyMap<number, Inbound>;
  readonly #unexpected = new MessageQueue<Unexpected>();
  readonly #receives = new PostedQueue<Posted>();
  readonly #probes = new PostedQueue<Posted>();
  /** For each peer, by tag: the declined proposals, which are what `peek` knows of its backlog. */
  readonly #glimpses = new Map<number, Map<number, Arrival>>();
  /** By dead peer, and under ANY a death that the program has not acknowledged. */
  #losses: Map<number, unknown> | undefined = undefined;

  constructor(context: number, backlogged: ReadonlyMap<number, Inbound>) {
    this.#context = context;
    this.#backlogged = backlogged;
  }

  receive(posted: Posted): void {
    const waiting = this.#unexpected.first(posted.peer, posted.tag);
    if (waiting) {
      this.#unexpected.remove(waiting.places);
      return posted.match(waiting.from, waiting.envelope);
    }
    if (this.#losses?.has(posted.peer)) return posted.fail(this.#losses.get(posted.peer));
    this.#receives.add(posted);
    this.#askBacklogs(posted.peer, posted.tag);
  }

  probe(posted: Posted): void {
    const waiting = this.peek(posted.peer, posted.tag);
    if (waiting) posted.match(waiting.from, waiting.envelope);
    else this.#probes.add(posted);
  }

  /** The message that a receive would get now. A miss asks the peers that hold messages back. */
  peek(peer: number, tag: number): Arrival | undefined {
    const waiting = this.#unexpected.first(peer, tag) ?? this.#glimpse(peer, tag);
    if (waiting === undefined && this.#losses?.has(peer)) throw this.#losses.get(peer);
    if (waiting === undefined) this.#askBacklogs(peer, tag);
    return waiting;
  }

  /** False if it has been matched. */
  withdraw(posted: Posted): boolean {
    if (posted.place === undefined) return false;
    posted.queue!.remove(posted);
    return true;
  }

  onMessage(from: Inbound, envelope: Frame): void {
    if (this.#glimpses.size > 0) this.#glimpses.delete(from.peer);
    const receive = this.#receives.first(from.peer, envelope.tag);
    if (receive) {
      this.#receives.remove(receive);
      return receive.match(from, envelope);
    }
    from.retain(envelope);
    const waiting: Unexpected = { from, envelope, places: [] };
    waiting.places = this.#unexpected.add(from.peer, envelope.tag, waiting);
    this.#wakeProbes(from, envelope, true);
  }

  /**
   * A proposal is the first of its tag in the sender's backlog, so a receive of that tag may have it. A
   * receive of any tag may only if nothing older stands there, or the message would overtake.
   */
  onProposal(from: Inbound, proposal: Frame): void {
    const receive = this.#receives.first(from.peer, proposal.tag);
    if (receive && (receive.tag !== ANY || proposal.oldest)) {
      from.judge(proposal, FrameKind.Keep);
      this.onMessage(from, proposal);
    } else {
      from.judge(proposal, FrameKind.Decline);
      if (receive === undefined) this.#noteGlimpse(from, proposal);
    }
    for (const tag of [ANY, proposal.tag]) {
      const awaited =
        this.#receives.firstWithTag(from.peer, tag) ?? this.#probes.firstWithTag(from.peer, tag);
      if (awaited) from.want(this.#context, tag);
    }
  }

  onBacklogBegan(from: Inbound): void {
    const tags = new Set([...this.#receives.tags(from.peer), ...this.#probes.tags(from.peer)]);
    for (const tag of tags) from.want(this.#context, tag);
  }

  onBacklogEnded(from: Inbound): void {
    this.#glimpses.delete(from.peer);
  }

  unreceived(): Arrival[] {
    return this.#unexpected.all();
  }

  get unreceivedCount(): number {
    return this.#unexpected.size;
  }

  posted(): Posted[] {
    return [...this.#receives.all(), ...this.#probes.all()];
  }

  /** Fails every wait for this peer, and until `acknowledgeLosses` every wait for any peer. */
  failPeer(peer: number, reason: unknown): void {
    (this.#losses ??= new Map()).set(peer, reason).set(ANY, reason);
    this.#glimpses.delete(peer);
    for (const posted of this.posted())
      if ((posted.peer === peer || posted.peer === ANY) && this.withdraw(posted)) posted.fail(reason);
  }

  acknowledgeLosses(): void {
    this.#losses?.delete(ANY);
  }

  fail(reason: unknown): void {
    for (const queue of [this.#receives, this.#probes]) {
      for (const posted of queue.all()) {
        queue.remove(posted);
        posted.fail(reason);
      }
    }
    for (const { from, envelope } of this.takeUnreceived()) from.abandon(envelope);
  }

  takeUnreceived(): Arrival[] {
    const all = this.#unexpected.all();
    for (const { places } of all) this.#unexpected.remove(places);
    return all;
  }

  #askBacklogs(peer: number, tag: number): void {
    if (this.#backlogged.size === 0) return;
    if (peer !== ANY) this.#backlogged.get(peer)?.want(this.#context, tag);
    else for (const from of this.#backlogged.values()) from.want(this.#context, tag);
  }

  #wakeProbes(from: Inbound, envelope: Frame, anyTagToo: boolean): void {
    for (const tag of anyTagToo ? [envelope.tag, ANY] : [envelope.tag]) {
      for (let probe; (probe = this.#probes.firstWithTag(from.peer, tag));) {
        this.#probes.remove(probe);
        probe.match(from, envelope);
      }
    }
  }

  #noteGlimpse(from: Inbound, envelope: Frame): void {
    const byTag = this.#glimpses.get(from.peer) ?? new Map<number, Arrival>();
    this.#glimpses.set(from.peer, byTag.set(envelope.tag, { from, envelope }));
    if (envelope.oldest) byTag.set(ANY, { from, envelope });
    this.#wakeProbes(from, envelope, envelope.oldest);
  }

  #glimpse(peer: number, tag: number): Arrival | undefined {
    for (const [from, byTag] of this.#glimpses) {
      const glimpse = peer === ANY || peer === from ? byTag.get(tag) : undefined;
      // A receive that was posted since then is owed the message.
      if (glimpse && this.#receives.first(from, glimpse.envelope.tag) === undefined) return glimpse;
    }
    return undefined;
  }
}
