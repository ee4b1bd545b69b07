/** Takes entries in any order, and gives them in the order of their turns. A Map would cost a fifth of a quick sweep. */
export class ReorderBuffer<T> {
  /** The turn of the next entry to give. */
  turn = 0;
  /** A ring, which grows to the distance between that turn and the furthest entry. */
  #slots = Array<T | undefined>(16).fill(undefined);

  get first(): T | undefined {
    return this.#slots[this.turn % this.#slots.length];
  }

  set(turn: number, entry: T): void {
    while (turn - this.turn >= this.#slots.length) this.#double();
    this.#slots[turn % this.#slots.length] = entry;
  }

  dropFirst(): void {
    this.#slots[this.turn++ % this.#slots.length] = undefined;
  }

  #double(): void {
    const old = this.#slots;
    this.#slots = Array<T | undefined>(2 * old.length).fill(undefined);
    for (let turn = this.turn; turn < this.turn + old.length; turn++)
      this.#slots[turn % this.#slots.length] = old[turn % old.length];
  }
}
