import type { Destination } from "../datatypes/payloads";
import type { TypedArray } from "../../../lib/element-types";
import { prepareAlltoallw } from "../collectives/calls/alltoallw";
import { prepareBarrier } from "../collectives/calls/barrier";
import { prepareBcast } from "../collectives/calls/bcast";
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
  Rooted,
  ScattervOptions,
} from "../collectives/calls/options";
import { prepareScatter, prepareScatterv } from "../collectives/calls/scatter";
import { CollectiveReductions } from "./collective-reductions";
import type { Arrived } from "./collectives/collective-types";

/** A communicator's collectives. All ranks call them in the same order; one that is not awaited is non-blocking. */
export class CollectiveCalls extends CollectiveReductions {
  /** MPI_Barrier: no rank leaves before all have entered. */
  barrier(options?: CollectiveOptions): Promise<void> {
    return this.startCollective("barrier", options, prepareBarrier);
  }

  /** MPI_Bcast: the root's data, which other ranks need not pass. The root gets its own typed array back, uncopied. */
  bcast<Into extends Destination>(
    data: Destination | undefined,
    options: IntoOptions & Rooted & { into: Into },
  ): Promise<Arrived<Into>>;
  bcast<T>(data: T | undefined, options: IntoOptions & Rooted): Promise<Arrived<T>>;
  bcast(data: unknown, options?: IntoOptions & Rooted): Promise<unknown> {
    return this.startCollective("bcast", options, (call) => prepareBcast(call, data, options));
  }

  /** MPI_Gather: every rank's data, in rank order, at the root. Other ranks get undefined. */
  gather<T>(data: T, options: BlockOptions & Rooted): Promise<Arrived<T>[] | undefined>;
  gather(data: unknown, options?: BlockOptions & Rooted): Promise<unknown> {
    return this.startCollective("gather", options, (call) => prepareGather(call, data, options));
  }

  /** MPI_Allgather: every rank's data, in rank order. */
  allgather<T>(data: T, options?: BlockOptions): Promise<Arrived<T>[]>;
  allgather(data: unknown, options?: BlockOptions): Promise<unknown> {
    return this.startCollective("allgather", options, (call) => prepareAllgather(call, data, options));
  }

  /** MPI_Scatter: this rank's entry of the root's list. */
  scatter<T>(list: readonly T[] | undefined, options: BlockOptions & Rooted): Promise<Arrived<T>>;
  scatter(list: unknown, options?: BlockOptions & Rooted): Promise<unknown> {
    return this.startCollective("scatter", options, (call) => prepareScatter(call, list, options));
  }

  /** MPI_Alltoall: entry r of the list goes to rank r, and entry r of the result comes from it. */
  alltoall<T>(list: readonly T[], options?: BlockOptions): Promise<Arrived<T>[]>;
  alltoall(list: unknown, options?: BlockOptions): Promise<unknown> {
    return this.startCollective("alltoall", options, (call) => prepareAlltoall(call, list, options));
  }

  /** MPI_Gatherv: all ranks' arrays as one, at the root, which need not know their lengths. Others get undefined. */
  gatherv<A extends Destination>(
    array: A,
    options: GathervOptions & Rooted,
  ): Promise<Gathered<Arrived<A>> | undefined>;
  gatherv(array: unknown, options?: GathervOptions & Rooted): Promise<unknown> {
    return this.startCollective("gatherv", options, (call) => prepareGatherv(call, array, options));
  }

  /** MPI_Allgatherv: all ranks' arrays as one. No rank need know the others' lengths. */
  allgatherv<A extends Destination>(array: A, options?: GathervOptions): Promise<Gathered<Arrived<A>>>;
  allgatherv(array: unknown, options?: GathervOptions): Promise<unknown> {
    return this.startCollective("allgatherv", options, (call) => prepareAllgatherv(call, array, options));
  }

  /** MPI_Scatterv: this rank's block of the root's array. Only the root needs the array and `counts`. */
  scatterv<Into extends Destination>(
    array: Destination | undefined,
    options: ScattervOptions & Rooted & { into: Into },
  ): Promise<Arrived<Into>>;
  scatterv<A extends Destination = TypedArray>(
    array: A | undefined,
    options: ScattervOptions & Rooted,
  ): Promise<Arrived<A>>;
  scatterv(array: unknown, options?: ScattervOptions & Rooted): Promise<unknown> {
    return this.startCollective("scatterv", options, (call) => prepareScatterv(call, array, options));
  }

  /** MPI_Alltoallv: `counts[r]` elements go to rank r. The result's `counts` say how many came from each rank. */
  alltoallv<A extends Destination>(array: A, options: AlltoallvOptions): Promise<Gathered<Arrived<A>>>;
  alltoallv(array: unknown, options?: AlltoallvOptions): Promise<unknown> {
    return this.startCollective("alltoallv", options, (call) => prepareAlltoallv(call, array, options));
  }

  /** MPI_Alltoallw: as `alltoallv`, with an array or a view, `type.over(array, { offset })`, for each rank. */
  alltoallw<Into extends Destination>(
    blocks: readonly Destination[],
    options: AlltoallwOptions & { into: readonly Into[] },
  ): Promise<Gathered<Arrived<Into>[]>>;
  alltoallw<A extends Destination>(
    blocks: readonly A[],
    options?: AlltoallwOptions,
  ): Promise<Gathered<Arrived<A>>>;
  alltoallw(blocks: unknown, options?: AlltoallwOptions): Promise<unknown> {
    return this.startCollective("alltoallw", options, (call) => prepareAlltoallw(call, blocks, options));
  }
}
