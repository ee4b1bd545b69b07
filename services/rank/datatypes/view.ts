import { describeValue } from "../../../lib/describe-value";
import { isTypedArray, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { allocatePayload, arrayPayload, checkFits, type Sink } from "../../../lib/payload";
import { Copier } from "./copier";
import type { Layout } from "./layout";
import { overlaps } from "./overlap";
import { walk } from "./walk";

/**
 * The elements of an array that a datatype selects: MPI's buffer, count and datatype as one value. Calls take it
 * as data or as `into`. It travels as a plain typed array, so the other side may use another view or none.
 */
export class View<A extends TypedArray = TypedArray> {
  /** The whole array. A receive into the view gives it as `data`. */
  readonly array: A;
  /** How many elements are selected. */
  readonly length: number;
  /** @internal The elements are the bytes of a struct's fields, on which arithmetic means nothing. */
  readonly ofStruct: boolean;
  readonly #layout: Layout;
  readonly #offset: number;
  #overlaps: boolean | undefined;

  /** @internal */
  constructor(array: A, layout: Layout, offset: number, ofStruct = false) {
    this.array = array;
    this.ofStruct = ofStruct;
    this.length = layout.size;
    this.#layout = layout;
    this.#offset = offset;
    this.#checkBounds();
    Object.freeze(this);
  }

  /** MPI_Pack: a new array of the selected elements, in the datatype's order. */
  pack(): A {
    const { array, length } = this;
    this.#checkBounds();
    const packed = allocatePayload(arrayPayload(array).type, length * array.BYTES_PER_ELEMENT);
    if (length > 0) walk(this.#layout, this.#offset, 0, length, new Copier("pack", array, packed));
    return packed as A;
  }

  /** MPI_Unpack: stores `packed` in the selected elements, or in the first of them if it is shorter. */
  unpack(packed: TypedArray): void {
    if (!isTypedArray(packed)) {
      throw new MpiError("MPI_ERR_BUFFER", `cannot unpack ${describeValue(packed)}: pass a typed array`);
    }
    this.checkReceivable();
    checkFits(arrayPayload(packed).type, packed.byteLength, this.array, this.length);
    this.#store(0, packed.buffer === this.array.buffer ? Uint8Array.prototype.slice.call(packed) : packed);
  }

  /** @internal Stores a message's pieces as they arrive. */
  sink(): Sink<A> {
    this.checkReceivable();
    return {
      open: (type, byteLength) => {
        this.#checkBounds();
        checkFits(type, byteLength, this.array, this.length);
      },
      write: (offsetBytes, bytes) => this.#store(offsetBytes / this.array.BYTES_PER_ELEMENT, bytes),
      close: () => this.array,
    };
  }

  /** @internal Lets a call that will `unpack` later refuse the view before it involves peers. */
  checkReceivable(): void {
    this.#checkBounds();
    if (!(this.#overlaps ??= overlaps(this.#layout))) return;
    throw new MpiError(
      "MPI_ERR_TYPE",
      "the view selects an element twice, so it cannot receive: use strides and displacements that do not overlap",
    );
  }

  #store(from: number, packed: TypedArray): void {
    const to = from + packed.byteLength / this.array.BYTES_PER_ELEMENT;
    if (to > from) walk(this.#layout, this.#offset, from, to, new Copier("unpack", this.array, packed));
  }

  /** Also at each use, as an array can be detached or resized. */
  #checkBounds(): void {
    const [low, high] = [this.#offset + this.#layout.low, this.#offset + this.#layout.high];
    if (this.length === 0 || (low >= 0 && high <= this.array.length)) return;
    throw new MpiError(
      "MPI_ERR_BUFFER",
      `the datatype reaches elements ${low} to ${high - 1}, but the array has ${this.array.length}: ` +
        "change the offset or count, or pass a longer array",
    );
  }
}

/** Whether a value is what `Datatype.over` gives. */
export function isView(value: unknown): value is View {
  return value instanceof View;
}
