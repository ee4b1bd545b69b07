// Ranks are set to send an RTS for every message, and frames take no virtual time. So matching sees envelopes in the
// order of their sending, and only a message's last frame waits: for one latency and the message's bytes.
import type { Settings } from "../../lib/settings";
import { type Frame, FrameKind } from "../../services/rank/ports/frames";
import type { Departure, FrameReceiver, Transport } from "../../services/rank/ports/transport";
import type { Platform } from "../platform/platform";
import type { Agenda } from "./agenda";
import type { Fabric } from "./fabric";
import type { Terms } from "./terms";
import type { Stage, VirtualRank } from "./virtual-rank";

/** What the ranks' messaging must be set to. Credit follows the rules and the budget of a real job. */
export function virtualSettings(platform: Platform): Partial<Settings> {
  return { record: undefined, eagerBytes: -1, bufferedBytes: platform.sendIsDetachedThresh - 1 };
}

/** A message between its RTS and its last frame. */
interface Passage {
  readonly terms: Terms;
  /** Of the frames, which may differ from the terms' in a replay. */
  unsentBytes: number;
  state: "announced" | "moving" | "arrived";
  onArrival: (() => void) | undefined;
}

export class VirtualTransport implements Transport {
  readonly buffersCollectives = true;
  readonly #rank: VirtualRank;
  readonly #ranks: readonly VirtualRank[];
  readonly #agenda: Agenda;
  readonly #fabric: Fabric;
  /** This rank's messages, by `#key`. */
  readonly #passages = new Map<number, Passage>();
  /** For each peer with a held-back frame on its way, the time of the latest. */
  readonly #heldUntil = new Map<number, number>();
  #receiver: FrameReceiver | undefined;
  /** Until the rank listens: a newcomer may be sent frames before it has its roster. */
  #early: [peer: number, frame: Frame][] | undefined = [];

  constructor(rank: VirtualRank, { ranks, agenda, fabric }: Stage) {
    this.#rank = rank;
    this.#ranks = ranks;
    this.#agenda = agenda;
    this.#fabric = fabric;
  }

  listen(receiver: FrameReceiver): void {
    this.#receiver = receiver;
    for (const [peer, frame] of this.#early ?? []) receiver.onFrame(peer, frame);
    this.#early = undefined;
  }

  send(peer: number, frame: Frame, departure?: Departure): void {
    const to = this.#ranks[peer]!;
    if (frame.kind === FrameKind.Rts || frame.kind === FrameKind.Proposal)
      return this.#announce(to, frame, departure);
    const deliver = (): void => this.#deliver(to, frame, departure);
    if (frame.kind === FrameKind.BacklogBegan || frame.kind === FrameKind.BacklogEnded)
      return this.#inOrder(to, 0, undefined, deliver);
    const { clock, index } = this.#rank;
    if (frame.kind === FrameKind.Data) {
      const key = this.#key(peer, frame.id);
      const last = (this.#passages.get(key)!.unsentBytes -= frame.bytes!.length) === 0;
      return clock.at(this.#agenda.now, last ? () => this.#finish(to, key, deliver) : deliver);
    }
    // Answers go out even while the rank computes, but not before the receive that they answer for.
    const time = this.#agenda.delivering ? this.#rank.lastMatchPostedAt : clock.time;
    const key = this.#key(index, frame.id);
    if (frame.kind === FrameKind.Discard) to.transport.#passages.delete(key);
    // No chunk follows an empty message, so its CTS stands for it.
    const empty = frame.kind === FrameKind.Cts && to.transport.#passages.get(key)?.unsentBytes === 0;
    clock.at(time, empty ? () => to.transport.#finish(this.#rank, key, deliver) : deliver);
  }

  close(): void {
    this.#receiver = undefined;
  }

  #key(peer: number, id: number): number {
    return id * this.#ranks.length + peer;
  }

  #announce(to: VirtualRank, frame: Frame, departure: Departure | undefined): void {
    // A message whose proposal was declined is announced again.
    const passage = this.#passages.get(this.#key(to.index, frame.id)) ?? this.#beginPassage(to, frame);
    // The order of a collective's messages changes no result, so only the user's are held back.
    const delay = frame.signature === undefined ? this.#rank.drawDelay() : 0;
    this.#inOrder(to, delay, departure, () => {
      if (passage.terms.eager && passage.state === "announced") this.#move(to, passage);
      this.#deliver(to, frame, undefined);
    });
  }

  #beginPassage(to: VirtualRank, frame: Frame): Passage {
    const terms = this.#rank.termsOf(frame);
    const passage: Passage = {
      terms,
      unsentBytes: frame.byteLength,
      state: "announced",
      onArrival: undefined,
    };
    this.#passages.set(this.#key(to.index, frame.id), passage);
    this.#rank.clock.chargeOverhead(terms.senderSeconds);
    return passage;
  }

  /** For the frames that decide the order of matching, which must not overtake each other. */
  #inOrder(to: VirtualRank, delay: number, departure: Departure | undefined, arrive: () => void): void {
    const { clock } = this.#rank;
    const arrival = Math.max(clock.time + delay, this.#heldUntil.get(to.index) ?? 0);
    const held = arrival > clock.time;
    clock.at(clock.time, () => {
      departure?.departed();
      if (!held) arrive();
    });
    if (!held) return;
    this.#heldUntil.set(to.index, arrival);
    clock.at(arrival, arrive);
  }

  #move(to: VirtualRank, passage: Passage): void {
    passage.state = "moving";
    this.#fabric.carry(this.#rank.socket, to.socket, passage.terms.bytes, () => {
      passage.state = "arrived";
      passage.onArrival?.();
    });
  }

  #finish(to: VirtualRank, key: number, deliver: () => void): void {
    const passage = this.#passages.get(key)!;
    this.#passages.delete(key);
    passage.onArrival = () => {
      to.clock.chargeOverhead(passage.terms.receiverSeconds);
      deliver();
    };
    if (passage.state === "announced") this.#move(to, passage);
    else if (passage.state === "arrived") passage.onArrival();
  }

  #deliver(to: VirtualRank, frame: Frame, departure: Departure | undefined): void {
    if (this.#rank.clock.stopped) return;
    to.transport.#early?.push([this.#rank.index, frame.clone()]);
    // Only an envelope is kept by its receiver.
    to.transport.#receiver?.onFrame(this.#rank.index, frame.kind === FrameKind.Rts ? frame.clone() : frame);
    departure?.departed();
  }
}
