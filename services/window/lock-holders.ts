import { lockId, type LockRequest } from "./core/store";
import { overlap } from "./stores/lock-queues";

/** Who kept a command waiting, and until when. */
export interface Delayer {
  /** A rank of the window. */
  readonly rank: number;
  readonly untilMs: number;
}

interface LockWaiter {
  readonly request: LockRequest;
  readonly sinceMs: number;
  /** For how long the holders that are known here stood in its way, together. */
  explainedMs: number;
  longest: (Delayer & { readonly heldMs: number }) | undefined;
}

function conflict(a: LockRequest, b: LockRequest): boolean {
  return overlap(a.target, b.target) && !(a.shared && b.shared);
}

/**
 * Follows one window's locks on one shard, to say whom a request waited for: the rank that held the lock for the
 * longest part of the wait, and not the one that happened to pass it on.
 */
export class LockHolders {
  readonly #waiters = new Map<string, LockWaiter>();
  readonly #heldSinceMs = new Map<string, number>();

  asked(request: LockRequest, nowMs: number): void {
    this.#waiters.set(lockId(request), { request, sinceMs: nowMs, explainedMs: 0, longest: undefined });
  }

  /** Names nobody if most of the wait was for a holder that asked through another shard. */
  granted(request: LockRequest, nowMs: number): Delayer | undefined {
    const id = lockId(request);
    const waiter = this.#waiters.get(id);
    if (waiter === undefined) return undefined;
    this.#waiters.delete(id);
    this.#heldSinceMs.set(id, nowMs);
    return 2 * waiter.explainedMs >= nowMs - waiter.sinceMs ? waiter.longest : undefined;
  }

  /** Also for a request that is withdrawn. */
  released(request: LockRequest, nowMs: number): void {
    const id = lockId(request);
    const heldSinceMs = this.#heldSinceMs.get(id);
    this.#waiters.delete(id);
    if (heldSinceMs === undefined) return;
    this.#heldSinceMs.delete(id);
    for (const waiter of this.#waiters.values()) {
      if (!conflict(waiter.request, request)) continue;
      const heldMs = nowMs - Math.max(heldSinceMs, waiter.sinceMs);
      waiter.explainedMs += heldMs;
      if (heldMs > (waiter.longest?.heldMs ?? 0))
        waiter.longest = { rank: request.origin, untilMs: nowMs, heldMs };
    }
  }
}
