import type { View } from "../../datatypes";
import type { TypedArray } from "../../../../lib/element-types";
import type { Assertions } from "../../rma/assertions";
import type { TargetOptions } from "../../rma/target-range";
import type { Abortable, Peer } from "../point-to-point/message-types";

export type { TargetOptions };

/** `bigint` for the arrays of 64-bit integers, and `number` for the others. */
export type ElementOf<A extends TypedArray> = A[number];

type ArraysByName = { [A in TypedArray as A[typeof Symbol.toStringTag]]: A };

/** An array of `A`'s class, over any kind of buffer. With `Extract`, a `Window<A>` would not pass for a `Window`. */
export type Like<A extends TypedArray> = ArraysByName[A[typeof Symbol.toStringTag]];

/** What a window of `A` reads from and fetches into: an array, or the elements that a datatype selects in one. */
export type Elements<A extends TypedArray> = Like<A> | View<Like<A>>;

/** The one element of `fetchAndOp` and `compareAndSwap`. */
export type ElementOptions<Target extends Peer = number> = Omit<TargetOptions<Target>, "datatype">;

/** What a fetch resolves with: from the null target, undefined. */
export type Fetched<T, Target extends Peer> = Target extends null ? undefined : T;

/** Options of `getAccumulate`: MPI_Get_accumulate. */
export interface GetAccumulateOptions<
  A extends TypedArray,
  Target extends Peer = number,
> extends TargetOptions<Target> {
  /** Takes the elements in place of a new array. */
  into?: Elements<A> | undefined;
}

/** Options of `get`: MPI_Get. */
export interface GetOptions<A extends TypedArray, Target extends Peer = number> extends GetAccumulateOptions<
  A,
  Target
> {
  /** The default is the length of `into`, or else one copy of `datatype`, or else the rest of the part. */
  count?: number | undefined;
}

/** Options of `createWindow` and `allocateWindow`. */
export interface WindowOptions extends Abortable {
  /**
   * MPI's `no_locks`: no rank will lock the window, which lets `noPrecede` and `noSucceed` save more. All ranks or
   * none must say so.
   */
  noLocks?: boolean | undefined;
}

/** Options of `fence`: the assertions of MPI_Win_fence. */
export interface FenceOptions extends Assertions, Abortable {}

/** Options of `lockAll`, `post` and `start`. */
export interface EpochOptions extends Abortable {
  /**
   * MPI_MODE_NOCHECK. For a lock, no other rank holds or asks for a conflicting one meanwhile, so it joins no queue.
   * For `post` and `start`, each post has ended before its starts are called.
   */
  noCheck?: boolean | undefined;
}

/** Options of `lock` and `withLock`: MPI_Win_lock. */
export interface LockOptions extends EpochOptions {
  /** MPI_LOCK_SHARED. The default is MPI_LOCK_EXCLUSIVE. */
  shared?: boolean | undefined;
}

/** Options of `save`. */
export interface SaveOptions extends Abortable {
  /** A plain value to keep with the checkpoint, such as the step's number. Rank 0's is kept. */
  state?: unknown;
}

/** Options of `restore`. */
export interface RestoreOptions extends Abortable {
  /**
   * Accepts a checkpoint of other ranks or lengths, if its total length is the same. The saved parts are laid end
   * to end, and cut anew into this window's. Rank 0's choice counts.
   */
  redistribute?: boolean | undefined;
}
