// Transfers that share links max-min fairly: no transfer can go faster except at the cost of a slower one.
import type { Agenda, Appointment } from "./agenda";
import { Heap, type HeapEntry } from "./heap";

/** Rates are worked out last in an instant, once for all that has changed in it. */
const LAST = Infinity;

/**
 * Working out a tangle of n transfers at each of its n changes would cost n². So a tangle with more transfers than
 * this is worked out at most once in `COARSE_SHARE` of their typical duration, which bounds the error as well.
 */
const MOST_EXACT_FLOWS = 256;
const COARSE_SHARE = 0.01;

/** One direction of a node's connection. As a heap entry, its key is the fair share that it has left. */
export class NodeLink implements HeapEntry {
  key = 0;
  index = -1;
  readonly tie = 0;
  readonly order = 0;
  readonly bytesPerSecond: number;
  readonly flows: Flow[] = [];
  spareRate = 0;
  unratedFlows = 0;
  lastRound = 0;
  coarseUntil = 0;
  dueAt = -1;

  constructor(bytesPerSecond: number) {
    this.bytesPerSecond = bytesPerSecond;
  }
}

interface Flow {
  readonly up: NodeLink;
  readonly down: NodeLink;
  /** Its places in the two links' lists. */
  upIndex: number;
  downIndex: number;
  /** As of `since`. */
  remainingBytes: number;
  since: number;
  rate: number;
  lastRound: number;
  readonly end: Appointment;
}

export class FairLinks {
  readonly #agenda: Agenda;
  readonly #bottlenecks = new Heap<NodeLink>();
  #changed: NodeLink[] = [];
  #round = 0;

  constructor(agenda: Agenda) {
    this.#agenda = agenda;
  }

  /** Moves `bytes` over both links, starting now. */
  transfer(up: NodeLink, down: NodeLink, bytes: number, done: () => void): void {
    if (bytes === 0) return done();
    const { now } = this.#agenda;
    // The least that fair sharing can give it, and exact if it is alone.
    const rate = Math.min(
      up.bytesPerSecond / (up.flows.length + 1),
      down.bytesPerSecond / (down.flows.length + 1),
    );
    const flow: Flow = {
      up,
      down,
      upIndex: up.flows.length,
      downIndex: down.flows.length,
      remainingBytes: bytes,
      since: now,
      rate,
      lastRound: 0,
      end: this.#agenda.at(now + bytes / rate, 0, () => {
        this.#remove(flow);
        done();
      }),
    };
    if (up.flows.push(flow) + down.flows.push(flow) > 2) this.#noteChange(up, down);
  }

  #remove(flow: Flow): void {
    const { up, down } = flow;
    const lastUp = up.flows.pop()!;
    if (lastUp !== flow) up.flows[(lastUp.upIndex = flow.upIndex)] = lastUp;
    const lastDown = down.flows.pop()!;
    if (lastDown !== flow) down.flows[(lastDown.downIndex = flow.downIndex)] = lastDown;
    if (up.flows.length + down.flows.length > 0) this.#noteChange(up, down);
  }

  #noteChange(up: NodeLink, down: NodeLink): void {
    const due = Math.max(up.coarseUntil, down.coarseUntil);
    for (const link of [up, down]) {
      if (due <= this.#agenda.now) this.#shareSoon(link);
      else if (link.dueAt !== due) this.#agenda.at((link.dueAt = due), 0, () => this.#shareSoon(link));
    }
  }

  #shareSoon(link: NodeLink): void {
    if (this.#changed.push(link) === 1) this.#agenda.at(this.#agenda.now, LAST, this.#shareChanged);
  }

  readonly #shareChanged = (): void => {
    const changed = this.#changed;
    this.#changed = [];
    this.#round++;
    for (const link of changed) if (link.lastRound !== this.#round) this.#share(this.#tangleOf(link));
  };

  /** The links that transfers connect to `start`. No other rate can depend on it. */
  #tangleOf(start: NodeLink): NodeLink[] {
    const tangle = [start];
    start.lastRound = this.#round;
    for (const link of tangle) {
      for (const { up, down } of link.flows) {
        const other = up === link ? down : up;
        if (other.lastRound !== this.#round) tangle.push(other);
        other.lastRound = this.#round;
      }
    }
    return tangle;
  }

  /** Progressive filling: the link with the smallest fair share fixes the rate of its transfers, and so on. */
  #share(tangle: readonly NodeLink[]): void {
    const bottlenecks = this.#bottlenecks;
    for (const link of tangle) {
      link.spareRate = link.bytesPerSecond;
      link.unratedFlows = link.flows.length;
      if (link.unratedFlows > 0) bottlenecks.set(link, link.spareRate / link.unratedFlows);
    }
    let flowCount = 0;
    let logSeconds = 0;
    for (let link = bottlenecks.first; link; link = bottlenecks.first) {
      bottlenecks.remove(link);
      for (const flow of link.flows) {
        if (flow.lastRound === this.#round) continue;
        this.#setRate(flow, link.key);
        flowCount++;
        logSeconds += Math.log(flow.end.key - this.#agenda.now + Number.EPSILON);
        const other = flow.up === link ? flow.down : flow.up;
        other.spareRate -= link.key;
        if (--other.unratedFlows === 0) bottlenecks.remove(other);
        else bottlenecks.set(other, other.spareRate / other.unratedFlows);
      }
    }
    const coarseSeconds = flowCount > MOST_EXACT_FLOWS ? COARSE_SHARE * Math.exp(logSeconds / flowCount) : 0;
    for (const link of tangle) link.coarseUntil = this.#agenda.now + coarseSeconds;
  }

  #setRate(flow: Flow, rate: number): void {
    const { now } = this.#agenda;
    flow.lastRound = this.#round;
    if (rate === flow.rate) return;
    flow.remainingBytes -= flow.rate * (now - flow.since);
    flow.since = now;
    flow.rate = rate;
    this.#agenda.move(flow.end, now + flow.remainingBytes / rate);
  }
}
