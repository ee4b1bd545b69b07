import type { Destination } from "../datatypes/payloads";
import type { View } from "../datatypes";
import type { BuiltinOp } from "../../../lib/reduce/operators";
import { prepareExactTotal } from "../collectives/calls/exact";
import type {
  CollectiveOptions,
  ReduceScatterOptions,
  ReductionOptions,
  Rooted,
} from "../collectives/calls/options";
import {
  prepareAllreduce,
  prepareReduce,
  prepareReduceScatter,
  prepareScan,
} from "../collectives/calls/reductions";
import { CollectiveChoices } from "./collectives/collectives";
import type { Arrived, Combiner, Reduced, Reducible } from "./collectives/collective-types";

/** The collectives that combine data. A floating-point result has the same bits on every rank and in every run. */
export class CollectiveReductions extends CollectiveChoices {
  /** MPI_Reduce: all ranks' data combined, at the root. Other ranks get undefined, and ignore `into`. */
  reduce<T extends Reducible>(
    data: T,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options: ReductionOptions & Rooted,
  ): Promise<Reduced<T> | undefined>;
  reduce<T>(data: T, op: Combiner<T>, options: ReductionOptions & Rooted): Promise<T | undefined>;
  reduce(data: unknown, op: unknown, options?: ReductionOptions & Rooted): Promise<unknown> {
    return this.startCollective("reduce", options, (call) => prepareReduce(call, data, op, options));
  }

  /** MPI_Allreduce: all ranks' data combined, at every rank. */
  allreduce<T extends Reducible>(
    data: T,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options?: ReductionOptions,
  ): Promise<Reduced<T>>;
  allreduce<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T>;
  allreduce(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.startCollective("allreduce", options, (call) => prepareAllreduce(call, data, op, options));
  }

  /**
   * An MPI_Allreduce to one number: the correctly rounded total of all elements of all ranks' arrays, which may
   * differ in length. It has the same bits however the values are ordered or spread.
   */
  exactSum(array: Float64Array | View<Float64Array>, options?: CollectiveOptions): Promise<number> {
    return this.startCollective("allreduce", options, (call) => prepareExactTotal(call, array), "exactSum");
  }

  /** MPI_Scan: the data of ranks 0 to this one, combined. */
  scan<T extends Reducible>(
    data: T,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options?: ReductionOptions,
  ): Promise<Reduced<T>>;
  scan<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T>;
  scan(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.startCollective("scan", options, (call) => prepareScan(call, data, op, options));
  }

  /** MPI_Exscan: the data of all lower ranks, combined. Rank 0 gets undefined, and its `into` is untouched. */
  exscan<T extends Reducible>(
    data: T,
    op: BuiltinOp | Combiner<Reduced<T>>,
    options?: ReductionOptions,
  ): Promise<Reduced<T> | undefined>;
  exscan<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T | undefined>;
  exscan(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.startCollective("exscan", options, (call) => prepareScan(call, data, op, options));
  }

  /** MPI_Reduce_scatter, or without `counts` MPI_Reduce_scatter_block: this rank's block of the combined array. */
  reduceScatter<A extends Destination>(
    array: A,
    op: BuiltinOp | Combiner<Arrived<A>>,
    options?: ReduceScatterOptions,
  ): Promise<Arrived<A>>;
  reduceScatter(array: unknown, op: unknown, options?: ReduceScatterOptions): Promise<unknown> {
    return this.startCollective("reduceScatter", options, (call) =>
      prepareReduceScatter(call, array, op, options),
    );
  }
}
