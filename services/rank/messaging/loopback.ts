import type { Frame } from "../ports/frames";
import type { Departure } from "../ports/transport";

/** A rank's frames to itself. They come in a later tick, as a transport's do, so no handler is re-entered. */
export class Loopback {
  readonly #deliver: (frame: Frame) => void;
  #queue: { frame: Frame; departure: Departure | undefined }[] = [];

  constructor(deliver: (frame: Frame) => void) {
    this.#deliver = deliver;
  }

  send(frame: Frame, departure?: Departure): void {
    if (this.#queue.push({ frame, departure }) === 1) void Promise.resolve().then(() => this.#flush());
  }

  #flush(): void {
    const queue = this.#queue;
    this.#queue = [];
    for (const { frame, departure } of queue) {
      this.#deliver(frame.clone());
      departure?.departed();
    }
  }
}
