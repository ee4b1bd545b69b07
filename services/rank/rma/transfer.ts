import type { Run } from "../../../lib/datatypes";
import type { TypedArray } from "../../../lib/element-types";

/** One put, get or accumulate on its way into batches, or a rank's own stores. */
export class Transfer {
  readonly target: number;
  /** A step code of lib/rma/batch.ts. */
  readonly code: number;
  /** The operands, packed. */
  source: TypedArray | undefined = undefined;
  /** Takes what the operation fetches, packed. */
  sink: TypedArray | undefined = undefined;
  /** The owner's stores: each range's operands lie at its own offset in `source`. */
  publishes = false;
  /** Once it has ended, the arrays are the user's again, and the transfer goes no further. */
  call: { readonly ended: boolean } | undefined = undefined;
  trace: Uint8Array | undefined = undefined;
  /** Called once `source` is copied and `sink` is filled. */
  onDone: (() => void) | undefined = undefined;

  /** The range at the target that is next to be written into a batch. `count` is 0 when none is left. */
  offset = 0;
  count = 0;
  /** How many elements are in batches. */
  position = 0;
  /** How many of those have yet to come back. */
  unfetched = 0;
  #runs: Iterator<Run, void> | undefined = undefined;

  constructor(target: number, code: number) {
    this.target = target;
    this.code = code;
  }

  /** Sets the ranges at the target, which are not empty. */
  follow(runs: Iterator<Run, void>): void {
    this.#runs = runs;
    this.advance(0);
  }

  advance(count: number): void {
    this.offset += count;
    this.position += count;
    this.count -= count;
    if (this.count > 0) return;
    const run = this.#runs?.next().value;
    if (!run) return;
    this.offset = run.offset;
    this.count = run.length;
  }
}
