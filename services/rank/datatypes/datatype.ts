import { describeValue } from "../../../lib/describe-value";
import { elementTypeOf, isTypedArray, type TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import { Description } from "./description";
import { type Layout, repeat } from "./layout";
import { View } from "./view";
import { type Run, runsOf } from "./walk";

/** The most datatypes that may nest in one another. It bounds every recursion over a layout. */
const MAX_NESTING = 32;

/** Any two positions below this still add exactly. */
const MAX_POSITION = 2 ** 52;

/** Where a datatype lies in an array. */
export interface Placement {
  /** The element at which the first copy starts. The default is 0. */
  offset?: number;
  /** How many copies follow one another, each an `extent` after the last. The default is 1. */
  count?: number;
}

/** @internal */
export interface Definition {
  readonly layout: Layout;
  readonly lowerBound: number;
  readonly extent: number;
  /** For a struct or a type made of structs, the size of its widest element. Otherwise 0. */
  readonly alignmentBytes: number;
  readonly nesting: number;
}

/**
 * MPI_Datatype: an immutable pattern of positions, which needs no commit and no free. It is measured in elements
 * of whatever array it is laid over; one that holds a struct lies over bytes.
 */
export class Datatype {
  /** MPI_Type_size: how many elements one copy selects. */
  readonly size: number;
  /** MPI_Type_get_extent: the step from one copy to the next. */
  readonly extent: number;
  /** MPI_Type_get_extent: where the extent starts. */
  readonly lowerBound: number;
  /** MPI_Type_get_true_extent: from the least position that one copy selects to just past the greatest. */
  readonly trueExtent: number;
  /** MPI_Type_get_true_extent: the least position that one copy selects. */
  readonly trueLowerBound: number;
  readonly #definition: Definition;

  /** @internal */
  constructor(definition: Definition) {
    const { layout, lowerBound, extent, nesting } = definition;
    if (nesting > MAX_NESTING) {
      throw new MpiError(
        "MPI_ERR_TYPE",
        `datatypes nest up to ${MAX_NESTING} deep: describe it in fewer steps`,
      );
    }
    checkMagnitudes(layout.size, layout.low, layout.high, lowerBound, extent);
    this.size = layout.size;
    // Adding 0 turns -0 into 0.
    this.extent = extent + 0;
    this.lowerBound = lowerBound + 0;
    this.trueExtent = layout.high - layout.low;
    this.trueLowerBound = layout.low + 0;
    this.#definition = definition;
    Object.freeze(this);
  }

  /** @internal */
  get definition(): Definition {
    return this.#definition;
  }

  /** Lays the datatype over an array, to send or receive the elements that it selects. Nothing is copied yet. */
  over<A extends TypedArray>(array: A, placement: Placement = {}): View<A> {
    if (!isTypedArray(array)) {
      throw new MpiError("MPI_ERR_BUFFER", `a datatype lies over a typed array, not ${describeValue(array)}`);
    }
    if (this.#definition.alignmentBytes > 0 && elementTypeOf(array).name !== "Uint8Array") {
      throw new MpiError(
        "MPI_ERR_TYPE",
        `a struct lies over bytes, not ${describeValue(array)}: pass a Uint8Array of the same memory`,
      );
    }
    const { layout, offset } = this.place("over", placement);
    return new View(array, layout, offset, this.#definition.alignmentBytes > 0);
  }

  /** @internal The longest contiguous runs, lazily and in the order of packing. */
  runs(placement: Placement = {}): Generator<Run, void> {
    const { layout, offset } = this.place("runs", placement);
    return runsOf(layout, offset);
  }

  /** @internal The layout of all the copies. Its `low` and `high` are relative to `offset`. */
  place(call: string, placement: Placement): { layout: Layout; offset: number } {
    const given = new Description(call, placement, ["offset", "count"]);
    const layout = repeat(this.#definition.layout, given.count("count", 1), this.extent);
    const offset = given.integer("offset", 0);
    checkMagnitudes(layout.size, layout.low, layout.high, offset);
    return { layout, offset };
  }
}

/** Whether a value is one that `datatype`'s functions give. */
export function isDatatype(value: unknown): value is Datatype {
  return value instanceof Datatype;
}

function checkMagnitudes(...values: number[]): void {
  if (values.every((value) => Math.abs(value) <= MAX_POSITION)) return;
  throw new MpiError(
    "MPI_ERR_COUNT",
    "the datatype spans more than 2^52 elements: check its counts and strides",
  );
}
