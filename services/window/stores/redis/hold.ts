import type { MpiError } from "../../../../lib/errors";
import { whenIdle } from "../../../../lib/rma/gatherer";
import { NO_BYTES } from "../../../../lib/rma/messages";
import { type Arrival, type FenceOutcome, lockId, type LockRequest, type WindowSync } from "../../core/store";
import { lanesOf } from "../lock-lanes";
import type { RedisConnection } from "./connection";
import type { Change, Step, StepResult } from "./script";

/** A Redis that is away delays a shutdown no longer than this. The keys then expire by themselves. */
const CLOSE_PATIENCE_MS = 1000;

export interface HoldParts extends Pick<Step, "hold" | "window" | "size" | "expiryMs"> {
  readonly connection: RedisConnection;
  readonly timeoutMs: number;
  readonly onFailure: (error: MpiError) => void;
  readonly onClosed: () => void;
}

/** One replica's hold on one window in Redis. Whatever is asked while a step runs goes into the next. */
export class RedisHold implements WindowSync {
  readonly #parts: HoldParts;
  readonly #name: Promise<string>;
  #onName!: (name: string) => void;
  #changes: Change[] = [];
  /** Of the releases in `#changes`. */
  #onStored: (() => void)[] = [];
  #fence: { epoch: number; listeners: ((outcome: FenceOutcome) => void)[] } | undefined;
  readonly #waiting = new Map<
    string,
    { yieldsTo: readonly string[]; target: number; settle: (wasAbandoned: boolean) => void }
  >();
  #lastStep = 0;
  #due = false;
  #running = false;
  #ended = false;

  constructor(parts: HoldParts) {
    this.#parts = parts;
    this.#name = new Promise((resolve) => (this.#onName = resolve));
    this.step();
  }

  identify(): Promise<string> {
    return this.#name;
  }

  arrive(arrival: Arrival): Promise<FenceOutcome> {
    return new Promise((resolve) => {
      (this.#fence ??= { epoch: arrival.epoch, listeners: [] }).listeners.push(resolve);
      this.#change({ kind: "arrive", ...arrival });
    });
  }

  acquire(request: LockRequest): Promise<boolean> {
    return new Promise((settle) => {
      const { joins, yieldsTo } = lanesOf(request);
      this.#waiting.set(lockId(request), { yieldsTo, target: request.target, settle });
      this.#change({ kind: "acquire", id: lockId(request), joins });
    });
  }

  release(request: LockRequest, abandoned = false): Promise<void> {
    return new Promise((resolve) => {
      this.#settleLock(lockId(request), false);
      this.#onStored.push(resolve);
      const abandons = abandoned ? request.target : undefined;
      this.#change({ kind: "release", id: lockId(request), joins: lanesOf(request).joins, abandons });
    });
  }

  /** A hint that another replica has changed the state. */
  wake(): void {
    if (this.#fence || this.#waiting.size > 0) this.step();
  }

  /** Reads the state again soon, which also renews its expiry. */
  step(): void {
    this.#due = true;
    if (this.#running || this.#ended) return;
    this.#running = true;
    whenIdle(() => void this.#run());
  }

  async close(): Promise<void> {
    this.#ended = true;
    this.#parts.onClosed();
    await this.#parts.connection.runStep(this.#stepOf(0, []), CLOSE_PATIENCE_MS).catch(() => undefined);
  }

  #change(change: Change): void {
    this.#changes.push(change);
    this.step();
  }

  #settleLock(id: string, wasAbandoned: boolean): void {
    this.#waiting.get(id)?.settle(wasAbandoned);
    this.#waiting.delete(id);
  }

  #stepOf(number: number, changes: Change[]): Step {
    const { hold, window, size, expiryMs } = this.#parts;
    const waiting = Array.from(this.#waiting, ([id, { yieldsTo, target }]) => ({ id, yieldsTo, target }));
    return { hold, number, window, size, expiryMs, changes, epoch: this.#fence?.epoch ?? -1, waiting };
  }

  async #run(): Promise<void> {
    const { connection, timeoutMs, onFailure } = this.#parts;
    try {
      while (this.#due && !this.#ended) {
        this.#due = false;
        const number = ++this.#lastStep;
        const step = this.#stepOf(number, this.#changes);
        const onStored = this.#onStored;
        this.#changes = [];
        this.#onStored = [];
        this.#take(await connection.runStep(step, timeoutMs));
        for (const listener of onStored) listener();
      }
      this.#running = false;
    } catch (error) {
      if (!this.#ended) onFailure(error as MpiError);
    }
  }

  #take(result: StepResult): void {
    if (result === null) {
      throw this.#parts.connection.error(
        "has lost a window's fence counters and locks, as by a restart, a flush or an eviction: run the job again",
      );
    }
    const [name, outcome, granted, heirs] = result;
    this.#onName(name);
    for (const id of granted) this.#settleLock(id, heirs.includes(id));
    if (outcome === "") return;
    const [counts, bytes, lastRank] = JSON.parse(outcome) as [number[], number[], number];
    const { listeners } = this.#fence!;
    this.#fence = undefined;
    const flags = bytes.some((byte) => byte !== 0) ? Uint8Array.from(bytes) : NO_BYTES;
    const closed = { counts, flags, lastRank };
    for (const listener of listeners) listener(closed);
  }
}
