import type { Run } from "../datatypes";
import type { TypedArray } from "../../../lib/element-types";
import { FETCH, NOOP } from "../../../lib/rma/batch";
import type { CallFacts } from "../ports/observer";

/** One put, get or accumulate on its way into batches, or a rank's own stores. */
export class RmaOp implements CallFacts {
  readonly name: string;
  readonly scope: CallFacts["scope"];
  /** The target. */
  readonly peer: number;
  readonly tag = undefined;
  readonly sequence = undefined;
  readonly algorithm = undefined;
  byteLength = 0;

  /** A step code of lib/rma/batch.ts. */
  readonly code: number;
  /** The operands, packed. */
  source: TypedArray | undefined = undefined;
  /** Takes what the operation fetches, packed. */
  sink: TypedArray | undefined = undefined;
  /** The owner's stores: each range's operands lie at its own offset in `source`. */
  publishes = false;
  /** Long ranges may leave straight from `source`, because it stays as it is until they are sent. */
  lends = false;
  /** Once it has ended, the arrays are the user's again, and the operation goes no further. */
  call: { readonly ended: boolean } | undefined = undefined;
  trace: Uint8Array | undefined = undefined;
  /** Called once `source` is free and `sink` is filled. */
  onDone: (() => void) | undefined = undefined;

  /** The range at the target that is next to be written into a batch. `count` is 0 when none is left. */
  offset = 0;
  count = 0;
  /** How many elements are in batches. */
  position = 0;
  /** How many of those have yet to come back, or to leave `source`. */
  outstanding = 0;
  #runs: Iterator<Run, void> | undefined = undefined;

  constructor(name: string, scope: CallFacts["scope"], target: number, code: number) {
    this.name = name;
    this.scope = scope;
    this.peer = target;
    this.code = code;
  }

  /** Whether it may change the target's elements. */
  get writes(): boolean {
    return (this.code & ~FETCH) !== NOOP;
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

  /** `count` of the outstanding elements have come back, or have left. */
  settle(count: number): void {
    if ((this.outstanding -= count) === 0 && this.count === 0) this.onDone?.();
  }
}
