/** A cache line. Records are whole lines, and words that different threads write lie in different ones. */
export const LINE_BYTES = 64;

// The words after the records.
const HEAD = 0;
const TAIL = LINE_BYTES / 4;
const WANTS_ROOM = 2 * TAIL;
const CONTROL_BYTES = 4 * LINE_BYTES;

/** Stands for a record's size where the next record is at the start. */
const WRAP = -1;

export const NO_RECORD = -1;

/**
 * A queue of records with one writer and one reader, and no lock that a thread could die with. A record is
 * contiguous, and its first word is the ring's own. Records go by their offsets in bytes.
 */
export class Ring {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly numbers: Float64Array;
  /** A record up to this size always fits once the reader has caught up. */
  readonly maxRecordBytes: number;
  readonly #capacity: number;
  readonly #control: Int32Array;
  #head: number;
  /** The writer reads the true tail only when this one leaves no room, which spares it a cache miss a record. */
  #tail: number;

  constructor(memory: SharedArrayBuffer, offset: number, byteLength: number) {
    const capacity = (this.#capacity = byteLength - CONTROL_BYTES);
    this.bytes = new Uint8Array(memory, offset, capacity);
    this.words = new Int32Array(memory, offset, capacity / 4);
    this.numbers = new Float64Array(memory, offset, capacity / 8);
    this.#control = new Int32Array(memory, offset + capacity, CONTROL_BYTES / 4);
    this.maxRecordBytes = capacity / 2 - LINE_BYTES;
    this.#head = Atomics.load(this.#control, HEAD);
    this.#tail = Atomics.load(this.#control, TAIL);
  }

  /** Gives the place for the next record. If there is no room, the reader's `release` will say to wake the writer. */
  reserve(recordBytes: number): number {
    const place = this.#placeFor(recordBytes);
    if (place !== NO_RECORD) return place;
    this.#tail = Atomics.load(this.#control, TAIL);
    if (this.#placeFor(recordBytes) === NO_RECORD) {
      Atomics.store(this.#control, WANTS_ROOM, 1);
      this.#tail = Atomics.load(this.#control, TAIL);
    }
    return this.#placeFor(recordBytes);
  }

  publish(record: number, recordBytes: number): void {
    if (record !== this.#head) this.words[this.#head >> 2] = WRAP;
    this.words[record >> 2] = recordBytes;
    this.#head = (record + recordBytes) % this.#capacity;
    Atomics.store(this.#control, HEAD, this.#head);
  }

  /** The oldest record that is not released. */
  peek(): number {
    if (this.#tail === this.#head && this.#tail === (this.#head = Atomics.load(this.#control, HEAD)))
      return NO_RECORD;
    return this.words[this.#tail >> 2] === WRAP ? 0 : this.#tail;
  }

  /** True if the writer waits for room. */
  release(record: number): boolean {
    this.#tail = (record + this.words[record >> 2]!) % this.#capacity;
    Atomics.store(this.#control, TAIL, this.#tail);
    return (
      Atomics.load(this.#control, WANTS_ROOM) === 1 && Atomics.exchange(this.#control, WANTS_ROOM, 0) === 1
    );
  }

  /** The head never catches up with the tail, as that would read as empty. */
  #placeFor(recordBytes: number): number {
    const end = this.#head + recordBytes;
    if (this.#head < this.#tail) return end < this.#tail ? this.#head : NO_RECORD;
    if (end < this.#capacity || (end === this.#capacity && this.#tail > 0)) return this.#head;
    return recordBytes < this.#tail ? 0 : NO_RECORD;
  }
}
