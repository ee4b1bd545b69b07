// Operations on one part of a window, packed for the wire. `steps` holds three little-endian uint32 for each:
// code, offset and count. `operands` holds their elements, back to back.
import {
  bytesOf,
  copyElements,
  type ElementType,
  type TypedArray,
  type TypedArrayConstructor,
} from "../element-types";
import { ACCUMULATE_OPS } from "../reduce/operators";
import { NO_BYTES } from "./messages";

export interface Batch {
  steps: Uint8Array;
  operands: Uint8Array;
}

const STEP_WORDS = 3;
export const STEP_BYTES = STEP_WORDS * Uint32Array.BYTES_PER_ELEMENT;

/** A step's offset is a uint32. */
export const MAX_PART_LENGTH = 2 ** 32 - 1;

// A code is an index into ACCUMULATE_OPS, or SWAP. With FETCH added, the step returns the old elements.
export const REPLACE = ACCUMULATE_OPS.indexOf("replace");
export const NOOP = ACCUMULATE_OPS.indexOf("noop");
/** On one element. Its operands are the expected value and the new one. */
export const SWAP = 0x7f;
export const FETCH = 0x80;

export function operandCount(code: number, count: number): number {
  const action = code & ~FETCH;
  return action === NOOP ? 0 : action === SWAP ? 2 : count;
}

/** Small ones come from Buffer's pool, which is aligned, and much cheaper than an ArrayBuffer each. */
export function scratchArray<A extends TypedArray>(Elements: TypedArrayConstructor<A>, length: number): A {
  const { buffer, byteOffset } = Buffer.allocUnsafe(length * Elements.BYTES_PER_ELEMENT);
  return new Elements(buffer, byteOffset, length);
}

/** Received bytes as elements. They are copied only if they are not aligned. */
export function elementsOf<A extends TypedArray>(Elements: TypedArrayConstructor<A>, bytes: Uint8Array): A {
  const length = bytes.length / Elements.BYTES_PER_ELEMENT;
  if (bytes.byteOffset % Elements.BYTES_PER_ELEMENT === 0)
    return new Elements(bytes.buffer, bytes.byteOffset, length);
  const aligned = scratchArray(Elements, length);
  bytesOf(aligned).set(bytes);
  return aligned;
}

function grown<A extends TypedArray>(
  Elements: TypedArrayConstructor<A>,
  old: A,
  used: number,
  needed: number,
): A {
  const array = scratchArray(Elements, Math.max(needed, 2 * old.length));
  copyElements(old.subarray(0, used), array);
  return array;
}

/** A batch of one step, which keeps `operands` and does not copy them. */
export function batchOver(
  code: number,
  offset: number,
  count: number,
  operands: Uint8Array = NO_BYTES,
): Batch {
  const steps = scratchArray(Uint32Array, STEP_WORDS);
  steps.set([code, offset, count]);
  return { steps: bytesOf(steps), operands };
}

export class BatchWriter {
  /** The bytes of its steps and operands, and of what it will fetch. */
  costBytes = 0;
  readonly #type: ElementType;
  #steps: Uint32Array = scratchArray(Uint32Array, 4 * STEP_WORDS);
  #operands: TypedArray;
  #wordCount = 0;
  #operandCount = 0;

  constructor(type: ElementType) {
    this.#type = type;
    this.#operands = scratchArray(type.Array, 4);
  }

  /** How many more elements fit under `limitBytes`: at least one, so that every limit lets work advance. */
  room(limitBytes: number): number {
    return Math.max(1, Math.floor((limitBytes - this.costBytes) / this.#type.bytes));
  }

  /** Copies the step's operands from `source`, starting at `sourceOffset`. */
  add(
    code: number,
    offset: number,
    count: number,
    source: TypedArray | undefined,
    sourceOffset: number,
  ): void {
    this.#addStep(code, offset, count);
    const operands = operandCount(code, count);
    this.costBytes += (code & FETCH ? operands + count : operands) * this.#type.bytes;
    if (operands === 0) return;
    const at = this.#operandCount;
    this.#operandCount += operands;
    if (this.#operandCount > this.#operands.length)
      this.#operands = grown(this.#type.Array, this.#operands, at, this.#operandCount);
    if (source!.length === operands) copyElements(source!, this.#operands, at);
    else copyElements(source!.subarray(sourceOffset, sourceOffset + operands), this.#operands, at);
  }

  finish(): Batch {
    return {
      steps: bytesOf(this.#steps, 0, this.#wordCount * Uint32Array.BYTES_PER_ELEMENT),
      operands: bytesOf(this.#operands, 0, this.#operandCount * this.#type.bytes),
    };
  }

  #addStep(code: number, offset: number, count: number): void {
    const at = this.#wordCount;
    let steps = this.#steps;
    const continues = at > 0 && steps[at - 3] === code && steps[at - 2]! + steps[at - 1]! === offset;
    if (continues && (code & ~FETCH) !== SWAP) {
      steps[at - 1]! += count;
      return;
    }
    this.#wordCount += STEP_WORDS;
    this.costBytes += STEP_BYTES;
    if (this.#wordCount > steps.length) steps = this.#steps = grown(Uint32Array, steps, at, this.#wordCount);
    steps[at] = code;
    steps[at + 1] = offset;
    steps[at + 2] = count;
  }
}

/** Calls `visit` for each step, with the index of its first operand. */
export function forEachStep(
  steps: Uint32Array,
  visit: (code: number, offset: number, count: number, operandAt: number) => void,
): void {
  for (let at = 0, operandAt = 0; at < steps.length; at += STEP_WORDS) {
    visit(steps[at]!, steps[at + 1]!, steps[at + 2]!, operandAt);
    operandAt += operandCount(steps[at]!, steps[at + 2]!);
  }
}
