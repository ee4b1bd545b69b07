import { copyBytes } from "../../../lib/copy-bytes";
import { MpiError } from "../../../lib/errors";
import type { Parts } from "./chunks";

/** The arrays that follow one message of a session, as their bytes come. */
export class Attachments {
  /** Empty if the message was refused. Its bytes are then only counted, so that the stream can go on after it. */
  readonly arrays: readonly Uint8Array[];
  readonly #id: number;
  readonly #sizes: readonly number[];
  #index = 0;
  #offset = 0;

  constructor(id: number, sizes: readonly number[], arrays: readonly Uint8Array[]) {
    this.#id = id;
    this.#sizes = sizes;
    this.arrays = arrays;
  }

  get isComplete(): boolean {
    return this.#index === this.#sizes.length;
  }

  /** Takes the next message's `attached`. Throws if that does not fit, after which nobody can tell what bytes belong to. */
  add(parts: Parts | undefined): void {
    const missingBytes = this.#sizes[this.#index]! - this.#offset;
    if (parts === undefined || parts.reduce((sum, { length }) => sum + length, 0) > missingBytes) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `attachment ${this.#index + 1} of call ${this.#id} lacks ${missingBytes} bytes, and the next message does ` +
          "not fit: send each attachment in `attached` messages of its own, straight after the call",
      );
    }
    const array = this.arrays[this.#index];
    for (const part of parts) {
      if (array) copyBytes(part, array.subarray(this.#offset, this.#offset + part.length));
      this.#offset += part.length;
    }
    if (this.#offset < this.#sizes[this.#index]!) return;
    this.#index++;
    this.#offset = 0;
  }
}
