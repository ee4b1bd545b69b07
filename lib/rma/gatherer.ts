import { whenIdle } from "../timer";
import { BULK_BYTES } from "./messages";

/** Gathers the items that are ready together into one message. One that reaches BULK_BYTES leaves at once. */
export class Gatherer<T> {
  readonly #send: (items: T[]) => void;
  readonly #sizeOf: (item: T) => number;
  #items: T[] = [];
  #bytes = 0;

  constructor(sizeOf: (item: T) => number, send: (items: T[]) => void) {
    this.#sizeOf = sizeOf;
    this.#send = send;
  }

  add(item: T): void {
    if (this.#items.push(item) === 1) whenIdle(this.#flush);
    this.#bytes += this.#sizeOf(item);
    if (this.#bytes >= BULK_BYTES) this.#flush();
  }

  readonly #flush = (): void => {
    const items = this.#items;
    if (items.length === 0) return;
    this.#items = [];
    this.#bytes = 0;
    this.#send(items);
  };
}
