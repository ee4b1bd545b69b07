import { Heap, type HeapEntry } from "./heap";

/** Something that happens at the virtual time `key`. */
export interface Appointment extends HeapEntry {
  readonly run: () => void;
}

/**
 * Virtual time. Each source of events has a `tie` of its own, which orders the events of one instant. So the order
 * does not depend on which of two ranks came back from real I/O first.
 */
export class Agenda {
  /** In seconds. */
  now = 0;
  /** True while events run, and false while the ranks' own code does. */
  delivering = false;
  readonly #heap = new Heap<Appointment>();
  #count = 0;

  get nextTime(): number | undefined {
    return this.#heap.first?.key;
  }

  at(time: number, tie: number, run: () => void): Appointment {
    const appointment = { key: 0, index: -1, tie, order: this.#count++, run };
    this.move(appointment, time);
    return appointment;
  }

  move(appointment: Appointment, time: number): void {
    this.#heap.set(appointment, Math.max(time, this.now));
  }

  /** Goes to the earliest event, and runs every event of that instant. */
  advance(): void {
    const heap = this.#heap;
    this.now = this.nextTime ?? this.now;
    this.delivering = true;
    for (let next = heap.first; next?.key === this.now; next = heap.first) {
      heap.remove(next);
      next.run();
    }
    this.delivering = false;
  }
}
