import { constants } from "node:buffer";
import { MpiError } from "../../lib/errors";
import { formatBytes } from "../../lib/quantities";

/** The data of replayed collectives. Nothing but zeros is ever written to it, so all ranks can share it. */
export class Zeros {
  readonly #arrays = { input: new Uint8Array(0), output: new Uint8Array(0) };

  input(bytes: number): Uint8Array {
    return this.#take("input", bytes);
  }

  output(bytes: number): Uint8Array {
    return this.#take("output", bytes);
  }

  #take(side: "input" | "output", bytes: number): Uint8Array {
    const limit = Math.min(constants.MAX_LENGTH, 2 ** 32);
    if (bytes > limit) {
      const detail = `a replayed collective may hold ${formatBytes(limit)} on one rank, not ${formatBytes(bytes)}`;
      throw new MpiError("MPI_ERR_COUNT", detail);
    }
    if (this.#arrays[side].length < bytes) this.#arrays[side] = new Uint8Array(bytes);
    return this.#arrays[side].subarray(0, bytes);
  }
}
