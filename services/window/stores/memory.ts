import { randomUUID } from "node:crypto";
import { LinkedList, type ListNode } from "../../../lib/linked-list";
import {
  type FenceArrival,
  type FenceOutcome,
  lockId,
  type LockRequest,
  type SyncStore,
  type WindowSync,
} from "../core/store";
import { PendingFence } from "./fence-tally";
import { queuesOf, overlap } from "./lock-queues";

interface LockEntry {
  readonly order: number;
  readonly places: readonly ListNode<number>[];
  readonly yieldsTo: readonly LinkedList<number>[];
  readonly target: number;
  readonly settle: (wasAbandoned: boolean) => void;
}

class WindowState {
  holds = 0;
  readonly #size: number;
  #fence: PendingFence | undefined;
  readonly #queues = new Map<string, LinkedList<number>>();
  readonly #locks = new Map<string, LockEntry>();
  readonly #waiting = new Set<LockEntry>();
  /** The targets whose locks were abandoned, and have had no holder since. */
  #abandoned: number[] = [];
  #lastOrder = 0;

  constructor(size: number) {
    this.#size = size;
  }

  arrive(arrival: FenceArrival): Promise<FenceOutcome> {
    const fence = (this.#fence ??= new PendingFence(arrival.epoch, this.#size));
    if (fence.add(arrival) === this.#size) {
      this.#fence = undefined;
      fence.end(fence.tally);
    }
    return fence.outcome;
  }

  acquire(request: LockRequest): Promise<boolean> {
    return new Promise((settle) => {
      const { joins, yieldsTo } = queuesOf(request);
      const order = ++this.#lastOrder;
      const places = joins.map((name) => this.#queue(name).push(order));
      const entry = {
        order,
        places,
        target: request.target,
        yieldsTo: yieldsTo.map((name) => this.#queue(name)),
        settle,
      };
      this.#locks.set(lockId(request), entry);
      this.#waiting.add(entry);
      this.#grantIfFirst(entry);
    });
  }

  release(request: LockRequest, abandoned: boolean): void {
    const entry = this.#locks.get(lockId(request));
    if (entry === undefined) return;
    this.#locks.delete(lockId(request));
    this.#waiting.delete(entry);
    entry.settle(false);
    if (abandoned) this.#abandoned.push(request.target);
    for (const place of entry.places) place.remove();
    for (const waiter of this.#waiting) this.#grantIfFirst(waiter);
  }

  #grantIfFirst(entry: LockEntry): void {
    if (entry.yieldsTo.some(({ head }) => head !== undefined && head.value < entry.order)) return;
    this.#waiting.delete(entry);
    const marks = this.#abandoned.length;
    if (marks > 0) this.#abandoned = this.#abandoned.filter((target) => !overlap(target, entry.target));
    entry.settle(this.#abandoned.length < marks);
  }

  #queue(name: string): LinkedList<number> {
    let queue = this.#queues.get(name);
    if (queue === undefined) this.#queues.set(name, (queue = new LinkedList()));
    return queue;
  }
}

/** For the shards of one process. It uses no timer and no I/O, so that it can run in virtual time. */
export class MemoryStore implements SyncStore {
  readonly #name = randomUUID();
  readonly #windows = new Map<string, WindowState>();

  open(key: string, size: number): WindowSync {
    const state = this.#windows.get(key) ?? new WindowState(size);
    this.#windows.set(key, state);
    state.holds++;
    return {
      arrive: (arrival) => state.arrive(arrival),
      acquire: (request) => state.acquire(request),
      release: (request, abandoned = false) => {
        state.release(request, abandoned);
        return Promise.resolve();
      },
      join: () => Promise.resolve(this.#name),
      close: () => {
        if (--state.holds === 0) this.#windows.delete(key);
        return Promise.resolve();
      },
    };
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
