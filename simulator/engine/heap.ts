/** Ordered by `key`, then `tie`, then `order`. */
export interface HeapEntry {
  key: number;
  readonly tie: number;
  readonly order: number;
  /** The entry's place in its heap, or -1. */
  index: number;
}

function precedes(a: HeapEntry, b: HeapEntry): boolean {
  if (a.key !== b.key) return a.key < b.key;
  return a.tie !== b.tie ? a.tie < b.tie : a.order < b.order;
}

/** A binary heap whose entries know their places, so that a key can change in logarithmic time. */
export class Heap<T extends HeapEntry> {
  readonly #entries: T[] = [];

  get first(): T | undefined {
    return this.#entries[0];
  }

  /** Adds the entry, or moves it if it is there already. */
  set(entry: T, key: number): void {
    entry.key = key;
    if (entry.index < 0) entry.index = this.#entries.push(entry) - 1;
    this.#settle(entry, entry.index);
  }

  remove(entry: T): void {
    const last = this.#entries.pop()!;
    if (last !== entry) this.#settle(last, entry.index);
    entry.index = -1;
  }

  #settle(entry: T, start: number): void {
    const entries = this.#entries;
    let index = start;
    while (index > 0) {
      const parent = entries[(index - 1) >> 1]!;
      if (!precedes(entry, parent)) break;
      (entries[index] = parent).index = index;
      index = (index - 1) >> 1;
    }
    for (let child = 2 * index + 1; child < entries.length; child = 2 * index + 1) {
      if (child + 1 < entries.length && precedes(entries[child + 1]!, entries[child]!)) child++;
      if (!precedes(entries[child]!, entry)) break;
      (entries[index] = entries[child]!).index = index;
      index = child;
    }
    (entries[index] = entry).index = index;
  }
}
