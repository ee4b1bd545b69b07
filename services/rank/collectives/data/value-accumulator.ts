import { ArraySink, type Payload, type Sink } from "../../../../lib/payload";
import type { Accumulator } from "./accumulator";

/** Gives a new payload, and leaves its operands as they are. */
export type Combine = (left: Payload, right: Payload) => Payload;

/** The partial result of an operator on whole values, which may differ in type and size from rank to rank. */
export class ValueAccumulator implements Accumulator, Sink<void> {
  payload: Payload;
  readonly #combine: Combine;
  #message = new ArraySink();
  /** Undefined when the message replaces the payload. */
  #fromLower: boolean | undefined;

  constructor(input: Payload, combine: Combine) {
    this.payload = input;
    this.#combine = combine;
  }

  combining(fromLower: boolean): this {
    this.#fromLower = fromLower;
    return this;
  }

  replacing(): this {
    this.#fromLower = undefined;
    return this;
  }

  open(type: number, byteLength: number): void {
    this.#message.open(type, byteLength);
  }

  write(offsetBytes: number, bytes: Uint8Array): void {
    this.#message.write(offsetBytes, bytes);
  }

  placeOf(offsetBytes: number, byteLength: number): Uint8Array {
    return this.#message.placeOf(offsetBytes, byteLength);
  }

  close(): void {
    const theirs = this.#message.close();
    this.#message = new ArraySink();
    if (this.#fromLower === undefined) this.payload = theirs;
    else
      this.payload = this.#fromLower
        ? this.#combine(theirs, this.payload)
        : this.#combine(this.payload, theirs);
  }
}
