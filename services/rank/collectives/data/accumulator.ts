import { copyBytes } from "../../../../lib/copy-bytes";
import { bytesOf, copyElements, type TypedArray } from "../../../../lib/element-types";
import { type Payload, type Sink, storageOf } from "../../../../lib/payload";
import { combineArriving } from "../../../../lib/reduce/arriving";
import type { Kernel } from "../../../../lib/reduce/operators";
import { type Cargo, checkPiece, type Divisible } from "./cargo";
import type { Scratch } from "./scratch";

/** A rank's partial result in a reduction. It starts as the rank's input, which it never changes. */
export interface Accumulator extends Cargo {
  /** Combines a message with the partial result. A lower rank's operand goes on the left. */
  combining(fromLower: boolean, whileSending?: boolean): Sink<void>;
}

/** What the parts of one array's reduction share. */
export interface ArrayReduction {
  readonly type: number;
  readonly kernel: Kernel;
  readonly scratch: Scratch;
}

/**
 * The partial result of a built-in operator on an array. Chunks are combined as they arrive, from the input
 * straight into the output, so neither the input nor the message is copied first.
 */
export class ArrayAccumulator implements Accumulator, Divisible<ArrayAccumulator>, Sink<void> {
  readonly reduction: ArrayReduction;
  /** Where the result belongs. In place, it is the very object that is the input. */
  readonly output: TypedArray;
  /** The input, the output, or the spare. */
  #current: TypedArray;
  #spare: TypedArray | undefined;
  #target: TypedArray;
  #arriving: "lower" | "higher" | "replacement" = "replacement";

  constructor(reduction: ArrayReduction, input: TypedArray, output: TypedArray) {
    this.reduction = reduction;
    this.output = this.#target = output;
    this.#current = input;
  }

  get payload(): Payload {
    return { type: this.reduction.type, data: this.#current };
  }

  /** A part has its own progress. Once the parts have filled the output, call `assembled`. */
  part(start: number, end: number): ArrayAccumulator {
    const output = this.output.subarray(start, end);
    const input = this.#current === this.output ? output : this.#current.subarray(start, end);
    return new ArrayAccumulator(this.reduction, input, output);
  }

  assembled(): void {
    this.#current = this.output;
  }

  /** The same partial result, bound for another output. */
  redirected(output: TypedArray): ArrayAccumulator {
    return new ArrayAccumulator(this.reduction, this.#current, output);
  }

  /** Brings the partial result to the output, where it mostly is already. */
  settle(): void {
    if (this.#current !== this.output) copyElements(this.#current, this.output);
    this.assembled();
  }

  combining(fromLower: boolean, whileSending = false): this {
    return this.#expect(fromLower ? "lower" : "higher", whileSending);
  }

  replacing(whileSending = false): this {
    return this.#expect("replacement", whileSending);
  }

  open(_type: number, byteLength: number): void {
    checkPiece(byteLength, this.output);
  }

  write(offsetBytes: number, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    let out = this.#target;
    if (this.#arriving === "replacement") return copyBytes(bytes, bytesOf(out, offsetBytes, bytes.length));
    let own = this.#current;
    if (bytes.length < out.byteLength) {
      const start = offsetBytes / out.BYTES_PER_ELEMENT;
      const end = start + bytes.length / out.BYTES_PER_ELEMENT;
      out = out.subarray(start, end);
      own = own.subarray(start, end);
    }
    const { kernel, type } = this.reduction;
    combineArriving(kernel, storageOf(type), out, own, bytes, this.#arriving === "lower");
  }

  placeOf(offsetBytes: number, byteLength: number): Uint8Array | undefined {
    return this.#arriving === "replacement" ? bytesOf(this.#target, offsetBytes, byteLength) : undefined;
  }

  close(): void {
    this.#current = this.#target;
  }

  #expect(arriving: "lower" | "higher" | "replacement", whileSending: boolean): this {
    this.#arriving = arriving;
    const outputIsLent = whileSending && this.#current === this.output;
    this.#target = outputIsLent ? (this.#spare ??= this.reduction.scratch.like(this.output)) : this.output;
    return this;
  }
}
