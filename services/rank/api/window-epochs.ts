import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import { OptionNames } from "../../../lib/option-names";
import { fence } from "../rma/fence";
import * as locks from "../rma/locks";
import type { OpenWindow } from "../rma/open-window";
import * as pscw from "../rma/pscw";
import { Group } from "./communicators/group";
import { WAIT_OPTIONS } from "./known-options";
import type { Abortable, Peer } from "./point-to-point/message-types";
import type { Runtime } from "./runtime";
import type { EpochOptions, FenceOptions, LockOptions } from "./windows/window-types";

const PSCW_OPTIONS = new OptionNames(["noCheck", "signal"], { ignoresUnknown: true });

/** The synchronization calls of a window. */
export class WindowEpochs {
  /** @internal */
  readonly window: OpenWindow;
  /** @internal */
  protected readonly runtime: Runtime;
  #group: Group | undefined;

  /** @internal */
  constructor(runtime: Runtime, window: OpenWindow) {
    this.runtime = runtime;
    this.window = window;
  }

  /** The length of each rank's part, in rank order. */
  get lengths(): readonly number[] {
    return this.window.lengths;
  }

  /** MPI_Win_get_group: the ranks of the communicator that created the window. */
  get group(): Group {
    const { members, endpoint } = this.window.channel;
    return (this.#group ??= new Group(members, endpoint.rank));
  }

  /** MPI_Win_fence: completes the operations before it, and permits those after it. All ranks call it. */
  fence(options?: FenceOptions): Promise<void> {
    return fence(this.window, options ?? {}, options?.signal);
  }

  /** MPI_Win_lock. Resolves once the lock is held: first come, first served. Its signal leaves the queue. */
  lock(target: Peer, options?: LockOptions): Promise<void> {
    return locks.lock(this.window, "lock", target, options);
  }

  /** MPI_Win_unlock: completes the operations on `target`, and releases its lock. */
  unlock(target: Peer, options?: Abortable): Promise<void> {
    return locks.unlock(this.window, "unlock", target, this.signalOf("unlock", options));
  }

  /** Runs `body` between MPI_Win_lock and MPI_Win_unlock, which follows also when `body` throws. */
  async withLock<T>(target: Peer, body: () => T | Promise<T>, options?: LockOptions): Promise<T> {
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
  lockAll(options?: EpochOptions): Promise<void> {
    return locks.lock(this.window, "lockAll", 0, options);
  }

  /** MPI_Win_unlock_all. */
  unlockAll(options?: EpochOptions): Promise<void> {
    return locks.unlock(this.window, "unlockAll", 0, this.signalOf("unlockAll", options));
  }

  /** MPI_Win_flush: completes the operations on `target`, and keeps the lock. */
  flush(target: Peer, options?: Abortable): Promise<void> {
    return locks.flush(this.window, "flush", target, this.signalOf("flush", options));
  }

  /** MPI_Win_flush_all. */
  flushAll(options?: Abortable): Promise<void> {
    return locks.flushAll(this.window, "flush", this.signalOf("flushAll", options));
  }

  /** MPI_Win_flush_local: waits until the operations on `target` are done with their arrays, and fetches are in. */
  flushLocal(target: Peer, options?: Abortable): Promise<void> {
    return locks.flush(this.window, "flushLocal", target, this.signalOf("flushLocal", options));
  }

  /** MPI_Win_flush_local_all. */
  flushLocalAll(options?: Abortable): Promise<void> {
    return locks.flushAll(this.window, "flushLocal", this.signalOf("flushLocalAll", options));
  }

  /** MPI_Win_sync: brings `local` and the public copy into step. It may be called in any epoch, or in none. */
  sync(options?: Abortable): Promise<void> {
    return locks.sync(this.window, this.signalOf("sync", options));
  }

  /** MPI_Win_post: opens this rank's part to `origins`, until `wait`. */
  post(origins: readonly Peer[], options?: EpochOptions): Promise<void> {
    return pscw.post(this.window, origins, this.signalOf("post", options, PSCW_OPTIONS));
  }

  /** MPI_Win_start: permits operations on `targets`, until `complete`. Each applies once its target has posted. */
  start(targets: readonly Peer[], options?: EpochOptions): Promise<void> {
    return pscw.start(this.window, targets, this.signalOf("start", options, PSCW_OPTIONS));
  }

  /** MPI_Win_complete: completes the operations since `start`. */
  complete(options?: Abortable): Promise<void> {
    return pscw.complete(this.window, this.signalOf("complete", options));
  }

  /** MPI_Win_wait: resolves once every origin of `post` has completed. */
  wait(options?: Abortable): Promise<void> {
    return pscw.wait(this.window, this.signalOf("wait", options));
  }

  /** MPI_Win_test: true, and as good as `wait`, if every origin has completed. Misses back off, so a loop may poll. */
  test(options?: Abortable): Promise<boolean> {
    return pscw.test(this.window, this.signalOf("test", options));
  }

  /** MPI_Win_free. All ranks call it, outside any epoch but an unused fence epoch. */
  free(options?: Abortable): Promise<void> {
    return this.runtime.windows.free(this.window, this.signalOf("free", options));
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

  /** @internal For a call that only warns of an option that it does not know. */
  protected signalOf(
    call: string,
    options: Abortable | undefined,
    known = WAIT_OPTIONS,
  ): AbortSignal | undefined {
    known.check(call, options, this.window.channel.endpoint);
    return options?.signal;
  }
}
