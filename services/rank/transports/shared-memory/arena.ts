/// <reference lib="es2024.sharedmemory" />
// The memory that the ranks of one process share: a seat for each, and a ring for each direction of each pair.
import { LINE_BYTES, Ring } from "./ring";

/** What the rings towards one rank hold together, so that memory grows with the ranks and not with their pairs. */
const INBOUND_BYTES = 8 * 2 ** 20;
/** Room for the four chunks that a message has in flight. */
const MAX_RING_BYTES = 2 ** 20 + 4096;

// A seat's words.
const ASLEEP = 0;
const PORT = 1;
const SEAT_WORDS = LINE_BYTES / 4;

/** What a thread needs to take its place. It survives being posted. */
export interface Seat {
  readonly memory: SharedArrayBuffer;
  /** The process's name in the roster. */
  readonly process: string;
  readonly count: number;
  readonly index: number;
}

function ringBytes(count: number): number {
  const share = Math.min(MAX_RING_BYTES, INBOUND_BYTES / Math.max(count - 1, 1));
  return share - (share % (2 * LINE_BYTES));
}

/** The seats of a process of `count` ranks. A ring takes pages only as it is used. */
export function makeSeats(count: number, process: string): Seat[] {
  const memory = new SharedArrayBuffer(count * (LINE_BYTES + (count - 1) * ringBytes(count)));
  return Array.from({ length: count }, (_, index) => ({ memory, process, count, index }));
}

/** One thread's view of that memory. Peers go by the index of their seat. */
export class Arena {
  readonly seat: Seat;
  readonly peers: readonly number[];
  readonly #words: Int32Array;
  readonly #own: number;
  #wakeUp: (() => void) | undefined;
  #isWaitPosted = false;

  constructor(seat: Seat) {
    this.seat = seat;
    this.peers = [...Array(seat.count).keys()].filter((index) => index !== seat.index);
    this.#words = new Int32Array(seat.memory, 0, seat.count * SEAT_WORDS);
    this.#own = seat.index * SEAT_WORDS;
  }

  ring(from: number, to: number): Ring {
    const { memory, count } = this.seat;
    const number = to * (count - 1) + (from < to ? from : from - 1);
    return new Ring(memory, count * LINE_BYTES + number * ringBytes(count), ringBytes(count));
  }

  /** The coordinator may assign ranks in any order, so peers find each other in the roster by their ports. */
  showPort(port: number): void {
    Atomics.store(this.#words, this.#own + PORT, port);
  }

  seatAt(port: number): number | undefined {
    return this.peers.find((peer) => Atomics.load(this.#words, peer * SEAT_WORDS + PORT) === port);
  }

  /** Has the next `wake` call `wakeUp`. Look at the rings once more afterwards, for what came just before. */
  sleep(wakeUp: () => void): void {
    this.#wakeUp = wakeUp;
    Atomics.store(this.#words, this.#own + ASLEEP, 1);
    if (this.#isWaitPosted) return;
    this.#isWaitPosted = true;
    void Promise.resolve(Atomics.waitAsync(this.#words, this.#own + ASLEEP, 1).value).then(() => {
      this.#isWaitPosted = false;
      this.#wakeUp?.();
    });
  }

  /** This thread watches its rings itself, so that peers need not wake it. */
  stayAwake(): void {
    Atomics.store(this.#words, this.#own + ASLEEP, 0);
  }

  wake(peer: number): void {
    const at = peer * SEAT_WORDS + ASLEEP;
    if (Atomics.load(this.#words, at) === 1 && Atomics.exchange(this.#words, at, 0) === 1)
      Atomics.notify(this.#words, at);
  }

  /** Ends the wait that is posted, which would keep this rank's objects alive. */
  leave(): void {
    this.#wakeUp = undefined;
    this.stayAwake();
    Atomics.notify(this.#words, this.#own + ASLEEP);
  }
}
