/** Numbers objects in the order in which they are first seen. */
export class ObjectNumbers {
  // Most values share nothing, and for them one Set operation an object is cheaper than a Map's two.
  #unshared: Set<object> | undefined = new Set();
  readonly #pages: Map<object, number>[] = [];
  readonly #pageObjects: number;
  #count = 0;

  /** V8's Sets and Maps end at 2^24 entries, so more objects than that take several. */
  constructor(pageObjects = 2 ** 23) {
    this.#pageObjects = pageObjects;
  }

  /** The object's number if it was seen before. Otherwise it takes the next one. */
  visit(object: object): number | undefined {
    const unshared = this.#unshared;
    if (unshared !== undefined) {
      const size = unshared.size;
      if (size < this.#pageObjects && unshared.add(object).size > size) return undefined;
      this.#unshared = undefined;
      for (const seen of unshared) this.#add(seen);
    }
    for (const page of this.#pages) {
      const number = page.get(object);
      if (number !== undefined) return number;
    }
    this.#add(object);
    return undefined;
  }

  #add(object: object): void {
    if (this.#count % this.#pageObjects === 0) this.#pages.push(new Map());
    this.#pages.at(-1)!.set(object, this.#count++);
  }
}
