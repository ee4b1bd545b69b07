import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import { fence } from "../rma/fence";
import * as groups from "../rma/groups";
import * as locks from "../rma/locks";
import type { OpenWindow } from "../rma/open-window";
import type { Abortable } from "./message-types";
import type { Runtime } from "./runtime";
import type { FenceOptions, LockOptions } from "./window-types";

/** The synchronization calls of a window. */
export class WindowEpochs {
  /** @internal */
  readonly window: OpenWindow;
  /** @internal */
  protected readonly runtime: Runtime;

  /** @internal */
  constructor(runtime: Runtime, window: OpenWindow) {
    this.runtime = runtime;
    this.window = window;
  }

  /** The length of each rank's part, in rank order. */
  get lengths(): readonly number[] {
    return this.window.lengths;
  }

  /** MPI_Win_fence: completes the operations before it, and permits those after it. All ranks call it. */
  fence(options?: FenceOptions): Promise<void> {
    return fence(this.window, options ?? {}, options?.signal);
  }

  /** MPI_Win_lock. Resolves once the lock is held: first come, first served. Its signal leaves the queue. */
  lock(target: number, options?: LockOptions): Promise<void> {
    return locks.lock(this.window, "lock", target, options);
  }

  /** MPI_Win_unlock: completes the operations on `target`, and releases its lock. */
  unlock(target: number, options?: Abortable): Promise<void> {
    return locks.unlock(this.window, "unlock", target, options?.signal);
  }

  /** Runs `body` between MPI_Win_lock and MPI_Win_unlock, which follows also when `body` throws. */
  async withLock<T>(target: number, body: () => T | Promise<T>, options?: LockOptions): Promise<T> {
    if (typeof body !== "function")
      throw new MpiError(
        "MPI_ERR_ARG",
        `withLock takes the target and then a function, not ${describeValue(body)}`,
      );
    await this.lock(target, options);
    let result: T;
    try {
      result = await body();
    } catch (error) {
      // The body's error is the first cause, and a failed unlock must not hide it.
      await this.unlock(target).catch(() => undefined);
      throw error;
    }
    await this.unlock(target);
    return result;
  }

  /** MPI_Win_lock_all: a shared lock on every rank, taken in one step. */
  lockAll(options?: Abortable): Promise<void> {
    return locks.lock(this.window, "lockAll", 0, options);
  }

  /** MPI_Win_unlock_all. */
  unlockAll(options?: Abortable): Promise<void> {
    return locks.unlock(this.window, "unlockAll", 0, options?.signal);
  }

  /** MPI_Win_flush: completes the operations on `target`, and keeps the lock. */
  flush(target: number, options?: Abortable): Promise<void> {
    return locks.flush(this.window, target, options?.signal);
  }

  /** MPI_Win_flush_all. */
  flushAll(options?: Abortable): Promise<void> {
    return locks.flushAll(this.window, options?.signal);
  }

  /** MPI_Win_sync: brings `local` and the public copy into step. It may be called in any epoch, or in none. */
  sync(options?: Abortable): Promise<void> {
    return locks.sync(this.window, options?.signal);
  }

  /** MPI_Win_post: opens this rank's part to `origins`, until `wait`. */
  post(origins: readonly number[], options?: Abortable): Promise<void> {
    return groups.post(this.window, origins, options?.signal);
  }

  /** MPI_Win_start: permits operations on `targets`, until `complete`. Each applies once its target has posted. */
  start(targets: readonly number[], options?: Abortable): Promise<void> {
    return groups.start(this.window, targets, options?.signal);
  }

  /** MPI_Win_complete: completes the operations since `start`. */
  complete(options?: Abortable): Promise<void> {
    return groups.complete(this.window, options?.signal);
  }

  /** MPI_Win_wait: resolves once every origin of `post` has completed. */
  wait(options?: Abortable): Promise<void> {
    return groups.wait(this.window, options?.signal);
  }

  /** MPI_Win_free. All ranks call it, outside any epoch but an unused fence epoch. */
  free(options?: Abortable): Promise<void> {
    return this.runtime.windows.free(this.window, options?.signal);
  }

  /**
   * `using` begins MPI_Win_free, and waits for no other rank. Inside a lock or a group's epoch, it revokes the
   * window on all ranks.
   */
  [Symbol.dispose](): void {
    this.runtime.windows.dispose(this.window);
  }

  /** So does `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    this[Symbol.dispose]();
    return Promise.resolve();
  }
}
