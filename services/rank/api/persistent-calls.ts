import type { Destination } from "../datatypes/payloads";
import type { TypedArray } from "../../../lib/element-types";
import type { BuiltinOp } from "../../../lib/reduce/operators";
import { prepareAlltoallw } from "../collectives/calls/alltoallw";
import { prepareBarrier } from "../collectives/calls/barrier";
import { prepareBcast } from "../collectives/calls/bcast";
import { Call } from "../collectives/calls/call";
import { prepareAllgatherv, prepareAlltoallv, prepareGatherv } from "../collectives/calls/flat";
import { prepareAllgather, prepareAlltoall, prepareGather } from "../collectives/calls/lists";
import type {
  AlltoallvOptions,
  AlltoallwOptions,
  BlockOptions,
  CollectiveOptions,
  Gathered,
  GathervOptions,
  IntoOptions,
  ReduceScatterOptions,
  ReductionOptions,
  Rooted,
  ScattervOptions,
} from "../collectives/calls/options";
import {
  prepareAllreduce,
  prepareReduce,
  prepareReduceScatter,
  prepareScan,
} from "../collectives/calls/reductions";
import { prepareScatter, prepareScatterv } from "../collectives/calls/scatter";
import type { Collective } from "../collectives/selection/registry";
import type { PreparedCollective } from "../messaging/channel";
import { CollectiveCalls } from "./collective-calls";
import { COLLECTIVE_OPTIONS } from "./collectives/collective-options";
import type { Arrived, Combiner, Reduced } from "./collectives/collective-types";
import { initCollective } from "./init-collective";
import type { PersistentCollective } from "./requests/persistent-request";

type Init<Result> = Promise<PersistentCollective<Result>>;
type Operator<T> = BuiltinOp | Combiner<Reduced<T>>;

/**
 * The persistent form of each collective. It takes that call's arguments, and is itself a collective. Each `start`
 * of the request then reads the data as it is by then, and resolves as that call does.
 */
export class PersistentCalls extends CollectiveCalls {
  /** MPI_Barrier_init. */
  barrierInit(options?: CollectiveOptions): Init<void> {
    return this.#init("barrier", options, prepareBarrier);
  }

  /** MPI_Bcast_init. */
  bcastInit<Into extends Destination>(
    data: Destination | undefined,
    options: IntoOptions & Rooted & { into: Into },
  ): Init<Arrived<Into>>;
  bcastInit<T>(data: T | undefined, options: IntoOptions & Rooted): Init<Arrived<T>>;
  bcastInit(data: unknown, options: IntoOptions & Rooted): Init<unknown> {
    return this.#init("bcast", options, (call, fixed) => prepareBcast(call, data, fixed));
  }

  /** MPI_Reduce_init. */
  reduceInit<T>(data: T, op: Operator<T>, options: ReductionOptions & Rooted): Init<Reduced<T> | undefined> {
    return this.#init("reduce", options, (call, fixed) => prepareReduce(call, data, op, fixed));
  }

  /** MPI_Allreduce_init. */
  allreduceInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T>> {
    return this.#init("allreduce", options, (call, fixed) => prepareAllreduce(call, data, op, fixed));
  }

  /** MPI_Scan_init. */
  scanInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T>> {
    return this.#init("scan", options, (call, fixed) => prepareScan(call, data, op, fixed));
  }

  /** MPI_Exscan_init. */
  exscanInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T> | undefined> {
    return this.#init("exscan", options, (call, fixed) => prepareScan(call, data, op, fixed));
  }

  /** MPI_Reduce_scatter_init, or without `counts` MPI_Reduce_scatter_block_init. */
  reduceScatterInit<A extends Destination>(
    array: A,
    op: BuiltinOp | Combiner<Arrived<A>>,
    options?: ReduceScatterOptions,
  ): Init<Arrived<A>> {
    return this.#init("reduceScatter", options, (call, fixed) =>
      prepareReduceScatter(call, array, op, fixed),
    );
  }

  /** MPI_Gather_init. */
  gatherInit<T>(data: T, options: BlockOptions & Rooted): Init<Arrived<T>[] | undefined> {
    return this.#init("gather", options, (call, fixed) => prepareGather(call, data, fixed));
  }

  /** MPI_Allgather_init. */
  allgatherInit<T>(data: T, options?: BlockOptions): Init<Arrived<T>[]> {
    return this.#init("allgather", options, (call, fixed) => prepareAllgather(call, data, fixed));
  }

  /** MPI_Scatter_init. */
  scatterInit<T>(list: readonly T[] | undefined, options: BlockOptions & Rooted): Init<Arrived<T>> {
    return this.#init("scatter", options, (call, fixed) => prepareScatter(call, list, fixed));
  }

  /** MPI_Alltoall_init. */
  alltoallInit<T>(list: readonly T[], options?: BlockOptions): Init<Arrived<T>[]> {
    return this.#init("alltoall", options, (call, fixed) => prepareAlltoall(call, list, fixed));
  }

  /** MPI_Gatherv_init. */
  gathervInit<A extends Destination>(
    array: A,
    options: GathervOptions & Rooted,
  ): Init<Gathered<Arrived<A>> | undefined> {
    return this.#init("gatherv", options, (call, fixed) => prepareGatherv(call, array, fixed));
  }

  /** MPI_Allgatherv_init. */
  allgathervInit<A extends Destination>(array: A, options?: GathervOptions): Init<Gathered<Arrived<A>>> {
    return this.#init("allgatherv", options, (call, fixed) => prepareAllgatherv(call, array, fixed));
  }

  /** MPI_Scatterv_init. */
  scattervInit<A extends Destination = TypedArray>(
    array: A | undefined,
    options: ScattervOptions & Rooted,
  ): Init<Arrived<A>> {
    return this.#init("scatterv", options, (call, fixed) => prepareScatterv(call, array, fixed));
  }

  /** MPI_Alltoallv_init. */
  alltoallvInit<A extends Destination>(array: A, options: AlltoallvOptions): Init<Gathered<Arrived<A>>> {
    return this.#init("alltoallv", options, (call, fixed) => prepareAlltoallv(call, array, fixed));
  }

  /** MPI_Alltoallw_init. */
  alltoallwInit<Into extends Destination>(
    blocks: readonly Destination[],
    options: AlltoallwOptions & { into: readonly Into[] },
  ): Init<Gathered<Arrived<Into>[]>>;
  alltoallwInit<A extends Destination>(
    blocks: readonly A[],
    options?: AlltoallwOptions,
  ): Init<Gathered<Arrived<A>>>;
  alltoallwInit(blocks: unknown, options?: AlltoallwOptions): Init<unknown> {
    return this.#init("alltoallw", options, (call, fixed) => prepareAlltoallw(call, blocks, fixed));
  }

  #init<C extends Collective, Options extends CollectiveOptions, Result>(
    kind: C,
    options: Options | undefined,
    prepare: (call: Call<C>, options: Options) => PreparedCollective<unknown, unknown>,
  ): Init<Result> {
    return initCollective(
      this.collectives,
      kind,
      COLLECTIVE_OPTIONS[kind],
      options,
      (state, operation, fixed) => prepare(new Call(state, kind, operation, fixed), fixed),
    );
  }
}
