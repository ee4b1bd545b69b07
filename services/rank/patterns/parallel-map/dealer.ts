// The root of a parallel map. It deals in the background, so workers stay busy while the program uses a result.
import { messageOf, MpiError } from "../../../../lib/errors";
import { whenIdle } from "../../../../lib/timer";
import type { Communicator } from "../../api/communicators/communicator";
import { channelOf } from "../../api/communicators/state";
import { Workers, type WorkersListener, type MapTask } from "./workers";
import { SweepJournal } from "./journal";
import { type Answer, capture, describeItems, restore, sizeOf, SLICE_BYTES, SLICE_SECONDS } from "./messages";
import { Recruiter } from "./recruiter";
import { ReorderBuffer } from "./reorder-buffer";
import { ItemSource } from "./source";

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

export interface DealingTerms {
  readonly ordered: boolean;
  readonly ahead: number | undefined;
  readonly retries: number | undefined;
  readonly timeoutSeconds: number | undefined;
  readonly journal: string | undefined;
  readonly onProgress: ((progress: MapProgress) => void) | undefined;
  readonly signal: AbortSignal | undefined;
  /** Such as "sweep.ts:12". */
  readonly line: string;
  /** Such as " at sweep.ts:12". */
  readonly site: string;
}

const MOST_BATCHED = 2048;
const BATCH_GROWTH = 8;
/** How many batches for each worker may be out of the source and not yet in the loop. */
const BATCHES_AHEAD = 16;

type ItemOutcome<Item, Value> = Mapped<Item, Value> | { error: unknown };

export class Dealer<Item, Value> implements WorkersListener<Item> {
  readonly workers: Workers<Item>;
  readonly #own: Communicator;
  readonly #terms: DealingTerms;
  #source!: ItemSource<Item>;
  #journal: SweepJournal | undefined;
  /** Out of the source, and with no worker. Oldest first. */
  #waiting: MapTask<Item>[] = [];
  #waitingBytes = 0;
  /** What the program has yet to get, by its turn. */
  readonly #outcomes = new ReorderBuffer<ItemOutcome<Item, Value>>();
  #wake: (() => void) | undefined;
  #batchSize = 1;
  #taken = 0;
  #done = 0;
  #total: number | undefined;
  #isTaking = true;
  /** No result from this index on will be given, so those items are not dealt. */
  #uselessFrom = Infinity;
  #sourceFailure: { error: unknown } | undefined;
  #breakdown: { error: unknown } | undefined;
  #isDealDue = false;
  #hasEnded = false;

  constructor(own: Communicator, terms: DealingTerms) {
    this.#own = own;
    this.#terms = terms;
    this.workers = new Workers(this, terms.timeoutSeconds, terms.site);
  }

  async *results(items: Iterable<Item> | AsyncIterable<Item>): AsyncGenerator<Mapped<Item, Value>> {
    const { signal } = this.#terms;
    const wake = (): void => this.#wake?.();
    signal?.addEventListener("abort", wake);
    this.workers.add(this.#own);
    const recruiter = new Recruiter(
      this.#own,
      (team) => this.workers.add(team),
      (error) => {
        this.onBroken(error);
        wake();
      },
    );
    try {
      this.#open(items);
      const isOver = (): boolean =>
        this.#breakdown !== undefined || (!this.#isTaking && this.#outcomes.turn === this.#taken);
      for (;;) {
        await this.#until(() => this.#outcomes.first !== undefined || isOver() || signal?.aborted === true);
        signal?.throwIfAborted();
        const outcome = this.takeReady() ?? this.#outcomes.first ?? this.#breakdown ?? this.#sourceFailure;
        if (outcome === undefined) return;
        if ("error" in outcome) throw outcome.error;
        yield outcome;
      }
    } finally {
      signal?.removeEventListener("abort", wake);
      await this.#end(recruiter);
    }
  }

  /** The next result, if it is there. */
  takeReady(): Mapped<Item, Value> | undefined {
    const outcome = this.#outcomes.first;
    if (outcome === undefined || "error" in outcome || this.#hasEnded || this.#terms.signal?.aborted)
      return undefined;
    this.#outcomes.dropFirst();
    if (this.#isTaking && this.workers.freeCount > 0) this.#dealSoon();
    return outcome;
  }

  onAnswer(tasks: MapTask<Item>[], { values, seconds, failure }: Answer, rank: number): void {
    try {
      if (this.#journal)
        values.forEach((value, at) => this.#journal!.add(tasks[at]!.index, tasks[at]!.captured, value));
      this.#journal?.flush();
    } catch (error) {
      return this.onBroken(error);
    }
    values.forEach((value, at) => this.#finish(tasks[at]!, restore(value)));
    const rest = tasks.slice(values.length);
    if (failure) {
      const cause = restore(failure.thrown);
      const what = failure.isTimeout ? "timed out" : "failed";
      const task = rest[0]!;
      if (++task.failedTries > (this.#terms.retries ?? 0)) {
        const detail = `item ${task.index} ${what} on rank ${rank}${triesOf(task)}: ${messageOf(cause)}`;
        this.#fail(rest.shift()!.index, new MpiError("MPI_ERR_OTHER", detail, { cause }));
      }
    }
    this.#putBack(rest);
    const fitting = Math.floor((values.length * SLICE_SECONDS) / 2 / Math.max(seconds, Number.EPSILON));
    this.#batchSize = Math.max(1, Math.min(fitting, BATCH_GROWTH * this.#batchSize, MOST_BATCHED));
  }

  onLost(tasks: MapTask<Item>[], rank: number, deed: string): void {
    const task = tasks[0]!;
    const loss = `rank ${rank} ${deed} in ${describeItems(tasks.length, task.index)} of parallelMap${this.#terms.site}`;
    // An item that has cost two workers does not get the last one.
    const mayGoOn = !task.isSuspect || this.workers.ableCount > 1;
    const retries = this.#terms.retries ?? (deed === "died" ? 1 : 0);
    for (const one of tasks) Object.assign(one, { isSuspect: true, failedTries: one.failedTries + 1 });
    // Of a batch, it is not known which item is to blame.
    if (tasks.length === 1 && (task.failedTries > retries || !mayGoOn))
      return this.#fail(task.index, new MpiError("MPI_ERR_PROC_FAILED", `${loss}${triesOf(task)}`));
    if (this.workers.ableCount === 0)
      return this.onBroken(new MpiError("MPI_ERR_PROC_FAILED", `${loss}, and no worker is left`));
    channelOf(this.#own).endpoint.warn(
      `${loss}, so ${tasks.length === 1 ? "it is" : "they are"} dealt again`,
    );
    this.#putBack(tasks);
  }

  onBroken(error: unknown): void {
    this.#breakdown ??= { error };
    this.#isTaking = false;
    this.#uselessFrom = 0;
  }

  onChange(isIdle = false): void {
    if (!this.#hasEnded) this.#take();
    if (!isIdle && this.#source.isPending && this.#waiting.length < this.#batchSize) this.#dealSoon();
    else this.#deal();
    if (this.workers.ableCount === 0 && (this.#isTaking || this.#waiting.length > 0))
      this.onBroken(new MpiError("MPI_ERR_PROC_FAILED", `parallelMap${this.#terms.site} has no worker left`));
    this.#wake?.();
  }

  #open(items: Iterable<Item> | AsyncIterable<Item>): void {
    this.#source = new ItemSource([]);
    const path = this.#terms.journal;
    const journal = (this.#journal = path === undefined ? undefined : new SweepJournal(path));
    if (Array.isArray(items)) this.#total = items.length;
    // Before any result is given or added. Other sources are checked as their items come.
    if (Array.isArray(items) && journal?.isEmpty === false) {
      journal.checkTotal(items.length);
      items.forEach((item, index) => item instanceof Promise || journal.has(index, capture(item)));
    }
    this.#source = new ItemSource(items);
  }

  async #end(recruiter: Recruiter): Promise<void> {
    this.#hasEnded = true;
    this.#isTaking = false;
    this.#uselessFrom = 0;
    await recruiter.stop();
    await this.workers.dismiss();
    await this.#until(() => this.workers.isAtRest);
    this.workers.reportStuck();
    recruiter.freeTeams();
    await this.#source.close();
    this.#journal?.close();
    this.#journal = undefined;
  }

  /** Takes a batch from the source for each free worker. */
  #take(): void {
    const { clock } = channelOf(this.#own).endpoint;
    const { freeCount, ableCount } = this.workers;
    const ahead = this.#terms.ahead ?? BATCHES_AHEAD * ableCount * this.#batchSize;
    const deadline = this.#batchSize > 1 ? clock.now() + SLICE_SECONDS : Infinity;
    try {
      while (this.#isTaking && !this.#source.isPending && this.#taken - this.#outcomes.turn < ahead) {
        const { length } = this.#waiting;
        if (length >= freeCount * this.#batchSize) return;
        // A slow source must not hold back the items that it has given.
        if (length >= freeCount && (this.#waitingBytes >= freeCount * SLICE_BYTES || clock.now() > deadline))
          return;
        const next = this.#source.next();
        if (next instanceof Promise) {
          next
            .then((result) => this.#accept(result))
            .catch((error: unknown) => this.#failSource(error))
            .finally(() => this.onChange());
        } else this.#accept(next);
      }
    } catch (error) {
      this.#failSource(error);
    }
  }

  #accept(next: IteratorResult<Item>): void {
    if (!this.#isTaking) return;
    if (next.done) {
      this.#isTaking = false;
      return this.#journal?.checkTotal((this.#total = this.#taken));
    }
    const task = {
      item: next.value,
      index: this.#taken,
      captured: capture(next.value),
      failedTries: 0,
      isSuspect: false,
    };
    const isDone = this.#journal?.has(task.index, task.captured);
    this.#taken++;
    if (isDone) return this.#finish(task, this.#journal!.valueOf(task.index));
    this.#waiting.push(task);
    this.#waitingBytes += sizeOf(task.captured);
  }

  #failSource(error: unknown): void {
    this.#sourceFailure ??= { error };
    this.#isTaking = false;
  }

  /** Once promises have stopped settling, so that the items that are at hand share a batch. */
  #dealSoon(): void {
    if (this.#isDealDue) return;
    this.#isDealDue = true;
    whenIdle(() => {
      this.#isDealDue = false;
      this.onChange(true);
    });
  }

  #deal(): void {
    if (this.#uselessFrom < Infinity)
      this.#waiting = this.#waiting.filter(({ index }) => index < this.#uselessFrom);
    while (this.workers.freeCount > 0 && this.#waiting.length > 0) {
      const waiting = this.#waiting;
      const most = Math.min(this.#batchSize, Math.ceil(waiting.length / this.workers.freeCount));
      let count = 1;
      let bytes = sizeOf(waiting[0]!.captured);
      while (count < most && bytes < SLICE_BYTES && !waiting[0]!.isSuspect && !waiting[count]!.isSuspect)
        bytes += sizeOf(waiting[count++]!.captured);
      this.#waitingBytes -= bytes;
      this.workers.deal(waiting.splice(0, count));
    }
  }

  #putBack(tasks: readonly MapTask<Item>[]): void {
    if (tasks.length === 0) return;
    for (const { captured } of tasks) this.#waitingBytes += sizeOf(captured);
    this.#waiting = [...tasks, ...this.#waiting].sort((a, b) => a.index - b.index);
  }

  #finish({ item, index }: MapTask<Item>, value: unknown): void {
    try {
      this.#terms.onProgress?.({ done: this.#done + 1, total: this.#total });
    } catch (error) {
      return this.#fail(index, error);
    }
    this.#settle(index, { item, index, value: value as Value });
  }

  #fail(index: number, error: unknown): void {
    this.#isTaking = false;
    this.#uselessFrom = Math.min(this.#uselessFrom, this.#terms.ordered ? index : 0);
    this.#settle(index, { error });
  }

  #settle(index: number, outcome: ItemOutcome<Item, Value>): void {
    this.#outcomes.set(this.#terms.ordered ? index : this.#done, outcome);
    this.#done++;
  }

  async #until(isMet: () => boolean): Promise<void> {
    while (!isMet()) await new Promise<void>((resolve) => (this.#wake = resolve));
  }
}

function triesOf({ failedTries }: MapTask): string {
  return failedTries > 1 ? `, on try ${failedTries}` : "";
}
