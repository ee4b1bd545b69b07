// The root of a parallel map. It deals in the background, so workers stay busy while the program uses a result.
import { messageOf, MpiError } from "../../../lib/errors";
import type { Communicator } from "../api/communicator";
import { type Answer, ANSWER_TAG, type Task, TASK_TAG } from "./map-worker";

/** One result of parallelMap. */
export interface Mapped<Item, Value> {
  /** As the source gave it. */
  readonly item: Item;
  /** The item's place in the source, from 0. */
  readonly index: number;
  /** What the function gave for it. */
  readonly value: Value;
}

/** How far a parallelMap has come. */
export interface MapProgress {
  /** How many items have finished. */
  readonly done: number;
  /** Known from the start for an array, and otherwise once the source has ended. */
  readonly total: number | undefined;
}

export interface Terms {
  readonly workers: readonly number[];
  readonly ordered: boolean;
  readonly ahead: number;
  readonly onProgress: ((progress: MapProgress) => void) | undefined;
  readonly signal: AbortSignal | undefined;
}

export class Dealer<Item, Value> {
  readonly #own: Communicator;
  readonly #terms: Terms;
  readonly #idle: number[];
  /** What the program has yet to get, by its turn. */
  readonly #outcomes = new Map<number, Mapped<Item, Value> | { error: unknown }>();
  readonly #sleepers: (() => void)[] = [];
  #dealt = 0;
  #done = 0;
  #given = 0;
  #total: number | undefined;
  #dealing = true;
  #sourceFailure: { error: unknown } | undefined;
  #awaitsSource = false;

  constructor(own: Communicator, terms: Terms) {
    this.#own = own;
    this.#terms = terms;
    this.#idle = terms.workers.toReversed();
  }

  async *results(source: Iterable<Item> | AsyncIterable<Item>): AsyncGenerator<Mapped<Item, Value>> {
    const { workers, signal } = this.#terms;
    if (Array.isArray(source)) this.#total = source.length;
    signal?.addEventListener("abort", this.#wake);
    const dealing = this.#deal(source);
    try {
      for (;;) {
        const isOver = (): boolean => !this.#dealing && this.#given === this.#dealt;
        await this.#until(() => this.#outcomes.has(this.#given) || isOver() || signal?.aborted === true);
        signal?.throwIfAborted();
        const outcome = this.#outcomes.get(this.#given) ?? this.#sourceFailure;
        if (outcome === undefined) return;
        if ("error" in outcome) throw outcome.error;
        this.#outcomes.delete(this.#given++);
        this.#wake();
        yield outcome;
      }
    } finally {
      signal?.removeEventListener("abort", this.#wake);
      this.#dealing = false;
      this.#wake();
      await Promise.allSettled(workers.map((dest) => this.#own.send(undefined, { dest, tag: TASK_TAG })));
      await this.#until(() => this.#idle.length === workers.length);
      // A source that waits for input may never answer. It is closed if it does.
      if (!this.#awaitsSource) await dealing;
    }
  }

  async #deal(source: Iterable<Item> | AsyncIterable<Item>): Promise<void> {
    const hasRoom = (): boolean => this.#idle.length > 0 && this.#dealt - this.#given < this.#terms.ahead;
    const hasStopped = (): boolean => !this.#dealing;
    try {
      this.#awaitsSource = true;
      for await (const item of source) {
        this.#awaitsSource = false;
        if (hasStopped()) return;
        void this.#run(this.#idle.pop()!, { item, index: this.#dealt++ });
        await this.#until(() => hasRoom() || hasStopped());
        if (hasStopped()) return;
        this.#awaitsSource = true;
      }
      this.#total = this.#dealt;
    } catch (error) {
      this.#sourceFailure = { error };
    } finally {
      this.#dealing = false;
      this.#wake();
    }
  }

  async #run(worker: number, task: Task<Item>): Promise<void> {
    let outcome: Mapped<Item, Value> | { error: unknown };
    try {
      await this.#own.send(task, { dest: worker, tag: TASK_TAG });
      const { data } = await this.#own.recv<Answer<Value>>({ source: worker, tag: ANSWER_TAG });
      if ("error" in data) {
        const detail = `item ${task.index} failed on rank ${worker}: ${messageOf(data.error)}`;
        throw new MpiError("MPI_ERR_OTHER", detail, { cause: data.error });
      }
      outcome = { ...task, value: data.value };
      this.#terms.onProgress?.({ done: this.#done + 1, total: this.#total });
    } catch (error) {
      outcome = { error };
      // Nothing after a failure will be given, so nothing more is dealt.
      this.#dealing = false;
    }
    this.#outcomes.set(this.#terms.ordered ? task.index : this.#done, outcome);
    this.#done++;
    this.#idle.push(worker);
    this.#wake();
  }

  async #until(isMet: () => boolean): Promise<void> {
    while (!isMet()) await new Promise<void>((resolve) => this.#sleepers.push(resolve));
  }

  readonly #wake = (): void => {
    for (const resolve of this.#sleepers.splice(0)) resolve();
  };
}
