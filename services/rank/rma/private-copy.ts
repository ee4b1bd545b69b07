import type { Run } from "../datatypes";
import {
  bytesOf,
  copyElements,
  type ElementType,
  elementTypeOf,
  type TypedArray,
} from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { type Batch, elementsOf, forEachStep } from "../../../lib/rma/batch";
import type { RmaOp } from "./rma-op";

/** Blocks of this size are compared natively first, which skips unchanged memory at the speed of memcmp. */
const BLOCK_BYTES = 32 * 2 ** 10;

type Words = Int32Array | Int16Array | Int8Array;

/** Elements are compared as integers: `!==` would take NaN for a change, and miss 0 becoming -0. */
function wordsOf(bytes: Uint8Array, elementBytes: number): Words {
  const Words = elementBytes >= 4 ? Int32Array : elementBytes === 2 ? Int16Array : Int8Array;
  return new Words(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length / Words.BYTES_PER_ELEMENT);
}

/** Adds the runs of elements that differ. An element is `width` words, 1 or 2, and the first is number `base`. */
function collectRuns(now: Words, before: Words, width: number, base: number, runs: Run[]): void {
  const last = width - 1;
  for (let at = 0; at < now.length;) {
    while (at < now.length && now[at] === before[at] && now[at + last] === before[at + last]) at += width;
    const start = at;
    while (at < now.length && (now[at] !== before[at] || now[at + last] !== before[at + last])) at += width;
    if (at === start) break;
    const run = { offset: base + start / width, length: (at - start) / width };
    const previous = runs.at(-1);
    // A run goes on across blocks, so that a long one can leave without a copy.
    if (previous === undefined || previous.offset + previous.length < run.offset) runs.push(run);
    else runs[runs.length - 1] = { offset: previous.offset, length: previous.length + run.length };
  }
}

/** A rank's private copy of its part, and a shadow of it as the shard last knew it. */
export class PrivateCopy {
  readonly local: TypedArray;
  readonly shadow: TypedArray;
  readonly #type: ElementType;

  constructor(local: TypedArray) {
    this.local = local;
    this.#type = elementTypeOf(local);
    this.shadow = new this.#type.Array(local.length);
  }

  checkIntact(): void {
    if (this.local.length === this.shadow.length) return;
    throw new MpiError(
      "MPI_ERR_BUFFER",
      "the window's local array was detached or resized: free the window before its buffer is transferred",
    );
  }

  /** The elements that the program has stored since the last call. Their values are in `shadow`. */
  takeStores(): Run[] {
    const { bytes } = this.#type;
    const { byteLength } = this.shadow;
    const runs: Run[] = [];
    for (let at = 0; at < byteLength; at += BLOCK_BYTES) {
      const now = bytesOf(this.local, at, Math.min(BLOCK_BYTES, byteLength - at));
      const before = bytesOf(this.shadow, at, now.length);
      if (Buffer.compare(now, before) === 0) continue;
      collectRuns(wordsOf(now, bytes), wordsOf(before, bytes), bytes === 8 ? 2 : 1, at / bytes, runs);
      before.set(now);
    }
    return runs;
  }

  /** Answers an operation that only reads, in place of the shard. */
  serve(op: RmaOp): void {
    while (op.sink && op.count > 0) {
      const { offset, count, position } = op;
      copyElements(this.shadow.subarray(offset, offset + count), op.sink, position);
      op.advance(count);
    }
    op.onDone?.();
  }

  /** Takes in what operations have written to the public copy. */
  refresh(changes: Batch): void {
    const operands = elementsOf(this.#type.Array, changes.operands);
    forEachStep(elementsOf(Uint32Array, changes.steps), (_code, offset, count, operandAt) => {
      const values = count === operands.length ? operands : operands.subarray(operandAt, operandAt + count);
      copyElements(values, this.local, offset);
      copyElements(values, this.shadow, offset);
    });
  }
}
