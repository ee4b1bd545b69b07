// What one shard knows of a window's fences and locks, and what it may conclude from that. It does no I/O.
//
// Each shard writes one record, and nobody else writes to it. A record states all that the others need, so writing
// it again mends any loss. No conclusion rests on something being absent from Redis:
//
// - A fence ends when the tallies of its epoch add up to every rank. A tally never changes once it is written.
// - All requests for one target come through that target's shard, which so keeps them apart by itself.
// - A lock on all targets is granted once every other shard has written that it has heard of the request, in a record
//   that shows no exclusive lock ahead of it. That shard's later requests get later orders, and wait.
//
// So Redis may forget, go back in time, or be two servers at once: that delays a shard, and cannot mislead it.
import {
  ALL_TARGETS,
  type FenceArrival,
  type FenceOutcome,
  lockId,
  type LockRequest,
} from "../../core/store";
import { type FenceTally, PendingFence, sumOfTallies } from "../fence-tally";
import { queuesOf, overlap } from "../lock-queues";

interface QueuedLock {
  readonly id: string;
  readonly target: number;
  readonly shared: boolean;
  /** Its place in the window's queue, from Redis's counter. 0 until it has one, and until then it does not count. */
  order: number;
  isHeld: boolean;
}

export interface ShardRecord {
  /** How many of the window's ranks have their parts on this shard. */
  readonly ranks: number;
  /** Its latest two. Another shard may be one fence behind, but not two. */
  readonly fences: readonly FenceTally[];
  readonly locks: readonly QueuedLock[];
  /** The IDs of other shards' requests for all targets. */
  readonly heard: readonly string[];
  /** The locks whose holders died. */
  readonly abandoned: readonly Pick<QueuedLock, "id" | "target">[];
  /** The shard will grant nothing more. */
  readonly isClosed: boolean;
}

/** One writing of a record. */
interface Draft {
  /** Changes as the state does, so it must be encoded at once. */
  readonly record: ShardRecord;
  /** Other shards may be waiting for it. */
  readonly isNews: boolean;
  /** The highest order known here, above which Redis must count even if it has forgotten its counter. */
  readonly lastOrder: number;
  /** The requests that need an order. */
  readonly unordered: readonly QueuedLock[];
  /** Locks that follow abandoned ones. Redis picks one shard to report each of those. */
  readonly heirs: readonly Heir[];
}

interface Heir {
  readonly id: string;
  readonly claims: readonly string[];
}

/** Held locks come first, as one may have been granted before an earlier request was heard of. */
function byPrecedence(a: QueuedLock, b: QueuedLock): number {
  // Orders from before and after a loss may be equal. All shards must then agree on who is first.
  return Number(b.isHeld) - Number(a.isHeld) || a.order - b.order || a.target - b.target;
}

function locksOnAll({ locks }: ShardRecord): string[] {
  return locks.filter(({ target, order }) => target === ALL_TARGETS && order > 0).map(({ id }) => id);
}

export class ShardState {
  readonly #size: number;
  /** Asks for a draft to be written soon. */
  readonly #onChange: () => void;
  /** The other shards' latest records, by their names. */
  readonly #peers = new Map<string, ShardRecord>();
  #ranks = 0;
  #fence: PendingFence | undefined;
  /** Those tallies of the pending fence that are in Redis, by shard, in the order that they became known here. */
  readonly #tallies = new Map<string, FenceTally>();
  #fences: FenceTally[] = [];
  readonly #locks = new Map<string, QueuedLock>();
  /** By lock ID. */
  readonly #waiters = new Map<string, (wasAbandoned: boolean) => void>();
  #heard = new Set<string>();
  readonly #abandoned: Pick<QueuedLock, "id" | "target">[] = [];
  /** The IDs of the abandoned locks that have had an heir here. */
  readonly #claimed = new Set<string>();
  #heirs: Heir[] = [];
  #lastOrder = 0;
  #isNews = false;
  #isClosed = false;

  constructor(size: number, onChange: () => void) {
    this.#size = size;
    this.#onChange = onChange;
  }

  /** Whether a rank waits here for a fence or a lock. */
  get isWaiting(): boolean {
    return this.#fence !== undefined || this.#waiters.size > 0;
  }

  /** Whether this shard and the others that pass `test` have the parts of all ranks. */
  coversAllRanks(test: (peer: ShardRecord, name: string) => boolean): boolean {
    let ranks = this.#ranks;
    for (const [name, peer] of this.#peers) if (test(peer, name)) ranks += peer.ranks;
    return ranks === this.#size;
  }

  join(): void {
    this.#ranks++;
  }

  arrive(arrival: FenceArrival): Promise<FenceOutcome> {
    const fence = (this.#fence ??= new PendingFence(arrival.epoch, this.#size));
    if (fence.add(arrival) === this.#ranks) {
      this.#fences = [...this.#fences.slice(-1), fence.tally];
      this.#announce();
    }
    return fence.outcome;
  }

  acquire(request: LockRequest): Promise<boolean> {
    const id = lockId(request);
    this.#locks.set(id, { id, target: request.target, shared: request.shared, order: 0, isHeld: false });
    this.#onChange();
    return new Promise((resolve) => this.#waiters.set(id, resolve));
  }

  /** A release that no other shard waits for is written with the next change. */
  release(request: LockRequest, abandoned: boolean): void {
    const { target, shared } = request;
    const id = lockId(request);
    if (!this.#locks.delete(id)) return;
    this.#settle(id, false);
    if (abandoned) this.#abandoned.push({ id, target });
    const isAwaited = abandoned || target === ALL_TARGETS || (!shared && this.#heard.size > 0);
    if (isAwaited && this.#ranks < this.#size) this.#announce();
    this.#grant();
  }

  /** Locks that are held stay so, since their holders may not know yet that the shard is gone. */
  close(): void {
    this.#isClosed = true;
    for (const id of this.#waiters.keys()) this.#locks.delete(id);
    this.#waiters.clear();
    this.#fence = undefined;
    this.#announce();
  }

  /** Drafts are written one at a time: call `stored` before the next. */
  draft(): Draft {
    const locks = [...this.#locks.values()];
    const draft = {
      record: {
        ranks: this.#ranks,
        fences: this.#fences,
        locks,
        heard: [...this.#heard],
        abandoned: this.#abandoned,
        isClosed: this.#isClosed,
      },
      isNews: this.#isNews,
      lastOrder: this.#lastOrder,
      unordered: locks.filter(({ order }) => order === 0),
      heirs: this.#heirs,
    };
    this.#isNews = false;
    this.#heirs = [];
    return draft;
  }

  /**
   * Redis has taken the draft, and counted its unordered requests up to `lastOrder`. `won` holds those of its heirs'
   * claims that no other shard made first. The records that came with the answer must have been read.
   */
  stored({ record, unordered, heirs }: Draft, lastOrder: number, won: readonly string[]): void {
    unordered.forEach((lock, index) => (lock.order = lastOrder - unordered.length + index + 1));
    this.#lastOrder = Math.max(this.#lastOrder, lastOrder);
    if (this.#ranks < this.#size && unordered.some(({ target }) => target === ALL_TARGETS)) this.#announce();
    for (const { id, claims } of heirs)
      this.#settle(
        id,
        claims.some((claim) => won.includes(claim)),
      );
    // A peer's tally may have been read before any rank arrived here.
    for (const [name, peer] of this.#peers) this.#count(name, peer);
    this.#count("", record);
    this.#grant();
  }

  /** Takes a record that is newer than the last one from that shard. */
  read(name: string, peer: ShardRecord): void {
    this.#peers.set(name, peer);
    for (const { order } of peer.locks) this.#lastOrder = Math.max(this.#lastOrder, order);
    const heard = [...this.#peers.values()].flatMap(locksOnAll);
    if (!this.#isClosed && heard.some((id) => !this.#heard.has(id))) this.#announce();
    this.#heard = new Set(heard);
    this.#count(name, peer);
    this.#grant();
  }

  #announce(): void {
    this.#isNews = true;
    this.#onChange();
  }

  #count(name: string, { fences }: ShardRecord): void {
    const fence = this.#fence;
    const tally = fence && fences.find(({ epoch }) => epoch === fence.tally.epoch);
    if (tally === undefined || this.#tallies.has(name)) return;
    const tallies = [...this.#tallies.set(name, tally).values()];
    if (tallies.reduce((sum, { ranks }) => sum + ranks, 0) < this.#size) return;
    this.#fence = undefined;
    this.#tallies.clear();
    fence!.end(tallies.reduce(sumOfTallies));
  }

  #grant(): void {
    if (this.#waiters.size === 0) return;
    const peers = [...this.#peers.values()];
    const queue = [...this.#locks.values(), ...peers.flatMap(({ locks }) => locks)];
    const occupied = new Set<string>();
    for (const lock of queue.filter(({ order }) => order > 0).sort(byPrecedence)) {
      const { joins, yieldsTo } = queuesOf(lock);
      const waitsHere = !lock.isHeld && this.#waiters.has(lock.id);
      if (waitsHere && !yieldsTo.some((queue) => occupied.has(queue)) && this.#isKnownToRivals(lock))
        this.#hold(lock, peers);
      for (const queue of joins) occupied.add(queue);
    }
  }

  #isKnownToRivals({ id, target }: QueuedLock): boolean {
    return (
      target !== ALL_TARGETS || this.coversAllRanks(({ heard, isClosed }) => isClosed || heard.includes(id))
    );
  }

  #hold(lock: QueuedLock, peers: readonly ShardRecord[]): void {
    lock.isHeld = true;
    const claims = [...this.#abandoned, ...peers.flatMap(({ abandoned }) => abandoned)]
      .filter(({ id, target }) => !this.#claimed.has(id) && overlap(target, lock.target))
      .map(({ id }) => id);
    if (claims.length === 0) return this.#settle(lock.id, false);
    for (const claim of claims) this.#claimed.add(claim);
    this.#heirs.push({ id: lock.id, claims });
    this.#onChange();
  }

  #settle(id: string, wasAbandoned: boolean): void {
    this.#waiters.get(id)?.(wasAbandoned);
    this.#waiters.delete(id);
  }
}
