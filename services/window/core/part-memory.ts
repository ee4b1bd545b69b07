import { bytesOf, copyElements, type ElementType, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { ELEMENTWISE_OPS } from "../../../lib/reduce/operator-names";
import { ACCUMULATE_OPS, type Kernel, kernelFor } from "../../../lib/reduce/operators";
import {
  type Batch,
  batchOver,
  BatchWriter,
  elementsOf,
  FETCH,
  forEachStep,
  NOOP,
  operandCount,
  REPLACE,
  scratchArray,
  STEP_BYTES,
  SWAP,
} from "../../../lib/rma/batch";
import { BATCH_BYTES, BULK_BYTES, NO_BYTES } from "../../../lib/rma/messages";
import { ChangedElements } from "./changed-elements";
import { recallViews } from "./lent-views";

/** A batch may pass BATCH_BYTES by its last step, so this leaves room. */
const MAX_FETCHED_BYTES = 2 * BATCH_BYTES;

export function malformed(what: string): MpiError {
  return new MpiError("MPI_ERR_INTERN", `a window shard was sent ${what}`);
}

/** The public copy of one rank's part of a window. */
export class PartMemory {
  readonly #type: ElementType;
  readonly #elements: TypedArray;
  readonly #buffer: ArrayBufferLike;
  readonly #changed: ChangedElements | undefined;
  readonly #left: TypedArray;
  readonly #right: TypedArray;
  readonly #kernels: (Kernel | undefined)[] = [];

  constructor(type: ElementType, length: number, mirrored: boolean) {
    this.#type = type;
    this.#elements = new type.Array(length);
    this.#buffer = this.#elements.buffer;
    this.#left = new type.Array(1);
    this.#right = new type.Array(1);
    this.#changed = mirrored ? new ChangedElements(length) : undefined;
  }

  get byteLength(): number {
    return this.#elements.byteLength;
  }

  /** Applies all steps, or throws and applies none. Returns what they fetched, which for a bulk get is a view. */
  apply(batch: Batch, writer: "owner's copy" | "operations"): Uint8Array {
    if (batch.steps.length % STEP_BYTES !== 0) throw malformed("a batch that ends inside a step");
    const steps = elementsOf(Uint32Array, batch.steps);
    const fetchCount = this.#check(steps, batch.operands.length);
    const { bytes } = this.#type;
    if (steps[0] === (NOOP | FETCH) && steps[2] === fetchCount && batch.steps.length === STEP_BYTES)
      if (fetchCount * bytes >= BULK_BYTES)
        return bytesOf(this.#elements, steps[1]! * bytes, fetchCount * bytes);
    if (batch.operands.length > 0) recallViews(this.#buffer);
    const operands = elementsOf(this.#type.Array, batch.operands);
    const fetched = fetchCount > 0 ? scratchArray(this.#type.Array, fetchCount) : undefined;
    const changed = writer === "operations" ? this.#changed : undefined;
    let fetchAt = 0;
    forEachStep(steps, (code, offset, count, operandAt) => {
      const action = code & ~FETCH;
      if (count === 1 && code < ELEMENTWISE_OPS.length) {
        this.#combineOne(this.#kernels[code]!, offset, operands[operandAt]!);
        return changed?.mark(offset, 1);
      }
      const range = this.#elements.subarray(offset, offset + count);
      if (code & FETCH) {
        copyElements(range, fetched!, fetchAt);
        fetchAt += count;
      }
      if (action === NOOP) return;
      const operand = operands.subarray(operandAt, operandAt + count);
      if (action !== SWAP) this.#kernels[action]!(range, range, operand);
      else if (Buffer.compare(bytesOf(range), bytesOf(operand)) !== 0) return;
      else copyElements(operands.subarray(operandAt + 1, operandAt + 2), range);
      changed?.mark(offset, count);
    });
    return fetched ? bytesOf(fetched) : NO_BYTES;
  }

  /** The elements that operations have written since the last call. Bulk batches are views of the part. */
  takeChanges(): Batch[] {
    const { bytes } = this.#type;
    const batches: Batch[] = [];
    let writer: BatchWriter | undefined;
    this.#changed?.take((offset, count) => {
      while (count * bytes >= BULK_BYTES) {
        const taken = Math.min(count, BATCH_BYTES / bytes);
        batches.push(
          batchOver(REPLACE, offset, taken, bytesOf(this.#elements, offset * bytes, taken * bytes)),
        );
        offset += taken;
        count -= taken;
      }
      if (count > 0)
        (writer ??= new BatchWriter(this.#type)).add(REPLACE, offset, count, this.#elements, offset);
      if (writer === undefined || writer.costBytes < BATCH_BYTES) return;
      batches.push(writer.finish());
      writer = undefined;
    });
    if (writer) batches.push(writer.finish());
    return batches;
  }

  /** Views of one element would cost several times as much as the operation. */
  #combineOne(kernel: Kernel, offset: number, operand: number | bigint): void {
    const left = this.#left;
    const right = this.#right;
    left[0] = this.#elements[offset]!;
    right[0] = operand;
    kernel(left, left, right);
    this.#elements[offset] = left[0];
  }

  /** Returns how many elements the steps fetch. */
  #check(steps: Uint32Array, operandBytes: number): number {
    let operands = 0;
    let fetches = 0;
    forEachStep(steps, (code, offset, count) => {
      const action = code & ~FETCH;
      if (count === 0 || offset + count > this.#elements.length) throw malformed("a range outside the part");
      if (action !== SWAP) this.#kernels[action] ??= kernelFor(ACCUMULATE_OPS[action]!, this.#type);
      else if (count !== 1) throw malformed("a swap of several elements");
      operands += operandCount(code, count);
      if (code & FETCH) fetches += count;
    });
    if (operands * this.#type.bytes !== operandBytes) throw malformed("operands that do not fit their steps");
    if (fetches * this.#type.bytes > MAX_FETCHED_BYTES) throw malformed("a batch that fetches too much");
    return fetches;
  }
}
