import { BULK_BYTES } from "./messages";
import { nextTick } from "../timer";

/**
 * Runs `action` once promises have stopped settling, before the event loop turns. So a loop of awaited calls
 * runs on undisturbed, yet nothing is left behind when the program starts to wait.
 */
export function whenIdle(action: () => void): void {
  void Promise.resolve().then(() => nextTick(action));
}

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
