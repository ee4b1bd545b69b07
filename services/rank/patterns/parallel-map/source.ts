import { isThenable } from "./worker";

/** The program's items. Unlike `for await`, it takes no tick for an item that is there already. */
export class ItemSource<Item> {
  /** An item is on its way. */
  isPending = false;
  #isOver = false;
  readonly #iterator: Iterator<Item> | AsyncIterator<Item>;
  readonly #isAsync: boolean;
  #latest: Promise<unknown> | undefined;

  constructor(items: Iterable<Item> | AsyncIterable<Item>) {
    this.#isAsync = Symbol.asyncIterator in Object(items);
    this.#iterator = this.#isAsync
      ? (items as AsyncIterable<Item>)[Symbol.asyncIterator]()
      : (items as Iterable<Item>)[Symbol.iterator]();
  }

  next(): IteratorResult<Item> | Promise<IteratorResult<Item>> {
    this.#isOver = true;
    const next = this.#iterator.next();
    this.#isOver = false;
    if (this.#isAsync) return this.#await(next);
    const { done, value } = next as IteratorResult<Item, unknown>;
    this.#isOver = done === true;
    if (done || !isThenable(value)) return next;
    return this.#await(value.then((item) => ({ value: item as Item })));
  }

  /** A source that waits for input may never answer, so it is closed only if it does. */
  async close(): Promise<void> {
    if (this.isPending) return void this.#latest!.finally(() => this.close()).catch(() => undefined);
    try {
      if (!this.#isOver) await this.#iterator.return?.();
    } catch {
      // The loop has ended for a reason of its own, which comes first.
    }
  }

  #await(next: IteratorResult<Item> | PromiseLike<IteratorResult<Item>>): Promise<IteratorResult<Item>> {
    this.isPending = true;
    const settled = Promise.resolve(next).finally(() => (this.isPending = false));
    const noted = settled.then((result) => {
      this.#isOver = result.done === true;
      return result;
    });
    this.#latest = noted;
    return noted;
  }
}
