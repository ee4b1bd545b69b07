// The port behind which fence counters and lock queues live. Shards that share a window share a store.
import type { MpiError } from "../../../lib/errors";

export interface FenceArrival {
  readonly epoch: number;
  readonly rank: number;
  /** The rank's assertions, as one byte. The store only hands them round. */
  readonly flags: number;
  /** In this epoch the rank sent `counts[i]` commands to `targets[i]`. */
  readonly targets: readonly number[];
  readonly counts: readonly number[];
}

export interface FenceOutcome {
  /** By target: the commands that all ranks sent to it. */
  readonly counts: readonly number[];
  /** By rank, or empty if all are 0. */
  readonly flags: Uint8Array;
  /** The rank that arrived last. */
  readonly lastRank: number;
}

/** The target of a request that joins every queue of the window at once. Such a request is shared. */
export const ALL_TARGETS = -1;

export interface LockRequest {
  readonly origin: number;
  /** Tells this request from the origin's others. */
  readonly ticket: number;
  readonly target: number;
  readonly shared: boolean;
}

export function lockId({ origin, ticket }: LockRequest): string {
  return `${origin}.${ticket}`;
}

/** One shard's hold on the state of one window. Calls take effect in the order made. */
export interface WindowSync {
  /**
   * Called once for each part on this shard, before the window's first fence or lock. Resolves with a name that is
   * equal on shards that share the store.
   */
  join(): Promise<string>;
  /** Resolves once every rank has arrived. No rank arrives at an epoch before all have at the one before. */
  arrive(arrival: FenceArrival): Promise<FenceOutcome>;
  /**
   * Resolves once the lock is held, or the request is withdrawn. First come, first served. True for
   * the first holder of a lock that was abandoned. A request for one target comes through that target's shard.
   */
  acquire(request: LockRequest): Promise<boolean>;
  /** Releases or withdraws a request that was made through this hold. `abandoned`: its holder has died. */
  release(request: LockRequest, abandoned?: boolean): Promise<void>;
  /** The window's state goes with its last hold. Never rejects. */
  close(): Promise<void>;
}

export interface SyncStore {
  /**
   * `key` names the window among all jobs, and `size` is its number of ranks. The hold's promises never
   * reject: after `onFailure`, those that are pending stay so.
   */
  open(key: string, size: number, onFailure: (error: MpiError) => void): WindowSync;
  close(): Promise<void>;
}
