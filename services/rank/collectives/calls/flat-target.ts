import type { Destination } from "../../datatypes/payloads";
import { isView } from "../../datatypes/view";
import { copyElements, isTypedArray, type TypedArray } from "../../../../lib/element-types";
import { MpiError } from "../../../../lib/errors";
import { allocatePayload, BUFFER_TYPE, type Payload, storageOf } from "../../../../lib/payload";
import type { Places } from "../data/blocks";
import type { Call } from "./call";
import { offsetsOf, perRank } from "./counts";
import { checkInto, deliver, overlap, sameMemory } from "./delivery";
import type { Gathered, GathervOptions } from "./options";

/** The one flat array that a `v` form's blocks end up in. Faults in `into` and `displs` wait until `finish`. */
export class FlatTarget {
  readonly #call: Call;
  readonly #type: number;
  readonly #into: Destination | undefined;
  readonly #displs: number[] | undefined;
  #fault: { error: unknown } | undefined;
  #array!: TypedArray;
  #places: TypedArray[] = [];

  constructor(call: Call, type: number, options: Pick<GathervOptions, "into" | "displs"> | undefined) {
    this.#call = call;
    this.#type = type;
    this.#into = options?.into;
    try {
      if (options?.displs !== undefined) this.#displs = perRank(options.displs, "displs", call.size);
    } catch (error) {
      this.#fault = { error };
    }
  }

  /** Settles where each block goes. After a fault, they go nowhere in particular. */
  layOut(counts: readonly number[]): Places {
    if (this.#fault) return this.#places;
    try {
      const starts = this.#displs ?? offsetsOf(counts);
      const array = (this.#array = this.#arrayOf(this.#displs ? extentOf(starts, counts) : starts.at(-1)!));
      this.#places = counts.map((count, rank) => array.subarray(starts[rank], starts[rank]! + count));
    } catch (error) {
      this.#fault = { error };
    }
    return this.#places;
  }

  /** An outgoing block that arriving ones cannot overwrite: a copy, unless it lies apart or in its own place. */
  shielded(block: Payload, isOwn: boolean): Payload {
    if (this.#fault || !isTypedArray(this.#into) || !overlap(block.data, this.#array)) return block;
    if (isOwn && sameMemory(block.data, this.#places[this.#call.rank]!)) return block;
    return { type: block.type, data: this.#call.scratch.copyOf(block.data) };
  }

  finish(blocks: readonly Payload[]): Gathered<unknown> {
    if (this.#fault) throw this.#fault.error;
    blocks.forEach(({ data }, rank) => {
      const place = this.#places[rank]!;
      if (data.length > 0 && !sameMemory(data, place)) copyElements(data, place);
    });
    this.#call.scratch.giveBack();
    const data = isView(this.#into)
      ? deliver({ type: this.#type, data: this.#array }, this.#into)
      : this.#array;
    return { data, counts: this.#places.map(({ length }) => length) };
  }

  #arrayOf(length: number): TypedArray {
    const into = this.#into;
    const hasGaps = this.#displs !== undefined;
    const storage = storageOf(this.#type);
    if (into !== undefined) checkInto(into, this.#type, length * storage.bytes);
    if (isTypedArray(into)) return hasGaps || length === into.length ? into : into.subarray(0, length);
    if (!hasGaps) return allocatePayload(this.#type, length * storage.bytes);
    // Gaps keep what a view holds, and are zero in a new array.
    return into?.pack() ?? (this.#type === BUFFER_TYPE ? Buffer.alloc(length) : new storage.Array(length));
  }
}

/** Where the last block ends. Throws if two blocks would land on each other. */
function extentOf(starts: readonly number[], counts: readonly number[]): number {
  const ranks = [...counts.keys()]
    .filter((rank) => counts[rank]! > 0)
    .sort((a, b) => starts[a]! - starts[b]!);
  let end = 0;
  ranks.forEach((rank, index) => {
    if (starts[rank]! < end) {
      throw new MpiError(
        "MPI_ERR_ARG",
        `the block from rank ${ranks[index - 1]!} ends at element ${end}, but \`displs\` starts the one from ` +
          `rank ${rank} at ${starts[rank]!}: leave room for each block`,
      );
    }
    end = starts[rank]! + counts[rank]!;
  });
  return end;
}
