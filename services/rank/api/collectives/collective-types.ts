import type { View } from "../../datatypes";
import type { TypedArray } from "../../../../lib/element-types";
import type { BuiltinOp, Located } from "../../../../lib/reduce/operators";

/** Data as it arrives: a view gives a typed array of its elements, and anything else is what was sent. */
export type Arrived<T> = T extends View<infer A> ? A : T;

/** What MPI's predefined operators take. */
export type Reducible = number | bigint | boolean | TypedArray | View | Located;

/** The result of reducing a `T`: the sum of the literal 1 is any number. */
export type Reduced<T> = T extends number
  ? number
  : T extends bigint
    ? bigint
    : T extends boolean
      ? boolean
      : T extends TypedArray | View
        ? Arrived<T>
        : T extends { value: infer Value; index: infer Index }
          ? { value: Reduced<Value>; index: Reduced<Index> }
          : T;

/** MPI_Op_create: an associative function on whole values. `left` stands for lower ranks than `right`. */
export type Combiner<T> = (left: T, right: T) => T;

/** What reduces a `T`: one of MPI's predefined operators, or a function. */
export type Operator<T> = BuiltinOp | Combiner<Reduced<T>>;

/** A call to explain. */
export interface AlgorithmQuery {
  /** The size of the array, or of one rank's block. Leave it out for a call whose size not all ranks know. */
  bytes?: number | undefined;
  /** Defaults to a built-in operator on a typed array. */
  op?: string | Combiner<never> | undefined;
  /** Whether a function `op` may be applied in any order. */
  commutative?: boolean | undefined;
}

/** A communicator's own say in its algorithms. Entries are such as "allreduce=ring", or "ring" wherever it exists. */
export interface AlgorithmChoices {
  /** To run where they can. Elsewhere the automatic choice runs, with one warning. */
  use?: readonly string[] | undefined;
  /** To turn off. "all" leaves only the general algorithms. */
  disable?: readonly string[] | undefined;
}
