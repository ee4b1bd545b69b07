import { bytesOf, copyElements, elementTypeOf, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";

/** Changes are found, and sent, in blocks of this size. */
const BLOCK_BYTES = 32 * 2 ** 10;

/** Keeps a client's private copy of a window in step with the rank's `local`, which any synchronization may refresh. */
export class ClientCopy {
  readonly #local: TypedArray;
  /** What the client had after its last Sync. */
  readonly #known: TypedArray;

  constructor(local: TypedArray) {
    this.#local = local;
    this.#known = local.slice();
  }

  /** Takes only the elements that the client has changed, so that other ranks' writes beside them survive. */
  store(offsets: readonly number[], blocks: readonly TypedArray[]): void {
    const type = elementTypeOf(this.#local);
    const fits = (block: TypedArray, index: number): boolean =>
      elementTypeOf(block) === type && offsets[index]! + block.length <= this.#local.length;
    if (offsets.length !== blocks.length || !blocks.every(fits)) {
      const part = `${type.name} of ${this.#local.length} elements`;
      throw new MpiError(
        "MPI_ERR_RMA_RANGE",
        `each block needs an offset, and must fit in this rank's ${part}`,
      );
    }
    blocks.forEach((block, index) => {
      const place = (array: TypedArray): Uint8Array =>
        bytesOf(array, offsets[index]! * type.bytes, block.byteLength);
      const [stored, known, local] = [bytesOf(block), place(this.#known), place(this.#local)];
      if (Buffer.compare(known, local) === 0) local.set(stored);
      else mergeElements(stored, known, local, type.bytes);
      known.set(stored);
    });
  }

  /** The pieces in which the client's copy is behind. */
  takeChanges(): { offsets: number[]; blocks: TypedArray[] } {
    const step = BLOCK_BYTES / this.#local.BYTES_PER_ELEMENT;
    const runs: { start: number; end: number }[] = [];
    for (let start = 0; start < this.#local.length; start += step) {
      const [now, before] = [this.#local, this.#known].map((array) =>
        bytesOf(array.subarray(start, start + step)),
      );
      if (Buffer.compare(now!, before!) === 0) continue;
      if (runs.at(-1)?.end === start) runs.at(-1)!.end += step;
      else runs.push({ start, end: start + step });
    }
    // Copies, as `local` may change again before they are sent.
    const blocks = runs.map(({ start, end }) => this.#local.slice(start, end));
    blocks.forEach((block, index) => copyElements(block, this.#known, runs[index]!.start));
    return { offsets: runs.map(({ start }) => start), blocks };
  }
}

function mergeElements(stored: Uint8Array, known: Uint8Array, local: Uint8Array, elementBytes: number): void {
  for (let at = 0; at < stored.length; at++) {
    if (stored[at] === known[at]) continue;
    const start = at - (at % elementBytes);
    for (let byte = start; byte < start + elementBytes; byte++) local[byte] = stored[byte]!;
    at = start + elementBytes - 1;
  }
}
