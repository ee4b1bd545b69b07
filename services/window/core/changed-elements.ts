const WORD_BITS = 32;

/** Which elements of a part were written, a bit each. It is exact, or a refresh would erase the owner's stores. */
export class ChangedElements {
  readonly #words: Int32Array;
  #firstWord = Infinity;
  #lastWord = -1;

  constructor(length: number) {
    this.#words = new Int32Array(Math.ceil(length / WORD_BITS));
  }

  /** `count` is at least 1. */
  mark(offset: number, count: number): void {
    const last = offset + count - 1;
    const firstWord = offset >>> 5;
    const lastWord = last >>> 5;
    const fromFirst = -1 << (offset & 31);
    const upToLast = -1 >>> (31 - (last & 31));
    if (firstWord === lastWord) this.#words[firstWord]! |= fromFirst & upToLast;
    else {
      this.#words[firstWord]! |= fromFirst;
      this.#words.fill(-1, firstWord + 1, lastWord);
      this.#words[lastWord]! |= upToLast;
    }
    if (firstWord < this.#firstWord) this.#firstWord = firstWord;
    if (lastWord > this.#lastWord) this.#lastWord = lastWord;
  }

  /** Visits the longest runs of marked elements, in order, and clears the marks. */
  take(visit: (offset: number, count: number) => void): void {
    let start = -1;
    for (let index = this.#firstWord; index <= this.#lastWord; index++) {
      const word = this.#words[index]!;
      if (word !== 0) this.#words[index] = 0;
      if (word === (start < 0 ? 0 : -1)) continue;
      for (let bit = 0; bit < WORD_BITS; bit++) {
        const marked = ((word >>> bit) & 1) === 1;
        if (marked === start >= 0) continue;
        const offset = index * WORD_BITS + bit;
        if (!marked) visit(start, offset - start);
        start = marked ? offset : -1;
      }
    }
    if (start >= 0) visit(start, (this.#lastWord + 1) * WORD_BITS - start);
    this.#firstWord = Infinity;
    this.#lastWord = -1;
  }
}
