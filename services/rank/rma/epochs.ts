import { MpiError } from "../../../lib/errors";

/** The key of the lock that `lockAll` takes. */
export const ALL = -1;

export interface LockState {
  readonly target: number;
  readonly ticket: number;
  readonly shared: boolean;
  /** MPI_MODE_NOCHECK: the store never hears of it. */
  readonly noCheck: boolean;
  held: boolean;
}

function ranksOf(ranks: Iterable<number>): string {
  const list = [...ranks];
  if (list.length === 0) return "no rank";
  const shown = list.slice(0, 8).join(", ") + (list.length > 8 ? ", …" : "");
  return `rank${list.length > 1 ? "s" : ""} ${shown}`;
}

/** Which calls one rank may make on one window now. Each `check` changes nothing, and throws if it may not. */
export class Epochs {
  /** "fenced" is after a fence, and becomes "active" with the first RMA call. */
  fence: "none" | "fenced" | "active" = "none";
  /** Held and awaited, by target. */
  readonly locks = new Map<number, LockState>();
  /** The targets of `start`, until `complete`. */
  started: ReadonlySet<number> | undefined;
  /** The origins of `post`, until `wait` has ended. */
  posted: ReadonlySet<number> | undefined;
  waiting = false;
  /** The call that has the window to itself, such as "save". */
  busyWith: string | undefined;
  /** For messages: the last fence promised that no epoch follows. */
  endedByNoSucceed = false;
  readonly #name: string;
  readonly #rank: number;
  readonly #noLocks: boolean;

  constructor(name: string, rank: number, noLocks: boolean) {
    this.#noLocks = noLocks;
    this.#name = name;
    this.#rank = rank;
  }

  /** Completes "the window is …". */
  describe(): string {
    const states = [];
    const locks = [...this.locks.values()];
    for (const held of [true, false]) {
      const targets = locks.filter((lock) => lock.held === held).map(({ target }) => target);
      const where = targets[0] === ALL ? "all ranks" : ranksOf(targets);
      if (targets.length > 0) states.push(`${held ? "locked at" : "waiting for a lock on"} ${where}`);
    }
    if (this.started) states.push(`started towards ${ranksOf(this.started)}`);
    if (this.posted) states.push(`posted to ${ranksOf(this.posted)}`);
    if (this.busyWith) states.push(`busy with ${this.busyWith}()`);
    if (states.length > 0) return states.join(" and ");
    if (this.fence === "active") return "in a fence epoch with RMA calls";
    if (this.fence === "fenced") return "in a fence epoch with no RMA call yet";
    return this.endedByNoSucceed ? "in no epoch, since a fence with noSucceed" : "in no epoch";
  }

  refusal(call: string, advice: string): MpiError {
    return new MpiError(
      "MPI_ERR_RMA_SYNC",
      `rank ${this.#rank} called ${call} while ${this.#name} is ${this.describe()}: ${advice}`,
    );
  }

  /** For an RMA call. True if it belongs to a fence epoch. */
  checkAccess(call: string, target: number): boolean {
    if (this.locks.size > 0) {
      this.checkHeld(call, target);
      return false;
    }
    if (this.started) {
      if (this.started.has(target)) return false;
      throw this.refusal(`${call} on rank ${target}`, `include rank ${target} in start()`);
    }
    if (this.fence !== "none") return true;
    const locks = this.#noLocks ? "" : `, lock(${target}), lockAll()`;
    throw this.refusal(`${call} on rank ${target}`, `call fence()${locks} or start() first`);
  }

  checkHeld(call: string, target: number): void {
    const lock = this.locks.get(target) ?? this.locks.get(ALL);
    if (lock?.held) return;
    const advice = lock ? "await the lock first" : `call lock(${target}) first`;
    throw this.refusal(`${call} on rank ${target}`, advice);
  }

  checkLock(target: number): void {
    const call = target === ALL ? "lockAll" : `lock(${target})`;
    if (this.#noLocks) throw this.refusal(call, "create it without noLocks, or use fences");
    if (this.posted && (target === ALL || target === this.#rank))
      throw this.refusal(call, "await wait() first");
    const adds = this.locks.size > 0 && target !== ALL && !this.locks.has(ALL);
    if (!adds) this.checkNoAccess(call);
    else if (this.locks.has(target)) throw this.refusal(call, `call unlock(${target}) first`);
  }

  checkUnlock(target: number): LockState {
    const lock = this.locks.get(target);
    if (lock?.held) return lock;
    const [call, opener] =
      target === ALL ? ["unlockAll", "lockAll()"] : [`unlock(${target})`, `lock(${target})`];
    if (lock) throw this.refusal(call, "await the lock first, or abort its signal");
    const mismatched = this.locks.has(ALL) || (target === ALL && this.locks.size > 0);
    throw this.refusal(call, `call ${mismatched ? this.#unlockCall() : `${opener} first`}`);
  }

  checkPost(): void {
    if (this.posted) throw this.refusal("post", "await wait() first");
    if (this.fence === "active") throw this.refusal("post", "call fence() first");
    if (this.locks.has(this.#rank) || this.locks.has(ALL))
      throw this.refusal("post", `call ${this.#unlockCall(this.#rank)} first`);
  }

  /** For a call that opens an access epoch. */
  checkNoAccess(call: string): void {
    if (this.locks.size > 0) throw this.refusal(call, `call ${this.#unlockCall()} first`);
    if (this.started) throw this.refusal(call, "call complete() first");
    if (this.fence === "active") throw this.refusal(call, "call fence() first");
  }

  /** For a call that all ranks make. Only a fence may follow the RMA calls of a fence epoch. */
  checkCollective(call: string): void {
    if (this.posted) throw this.refusal(call, "await wait() first");
    if (call !== "fence" || this.fence !== "active") this.checkNoAccess(call);
  }

  /** Another kind of epoch begins, which shows that the last fence opened none. */
  leaveFence(): void {
    this.fence = "none";
    this.endedByNoSucceed = false;
  }

  #unlockCall(target = this.locks.keys().next().value!): string {
    return this.locks.has(ALL) ? "unlockAll()" : `unlock(${target})`;
  }
}
