import type { Destination } from "../datatypes/payloads";
import type { TypedArray } from "../../../lib/element-types";
import type {
  AlltoallvOptions,
  AlltoallwOptions,
  Gathered,
  GathervOptions,
  IntoOptions,
  ScattervOptions,
} from "../collectives/calls/options";
import {
  prepareAllgather,
  prepareAllgatherv,
  prepareAlltoall,
  prepareAlltoallv,
  prepareAlltoallw,
} from "../collectives/inter/all-to-all";
import type { PeerOptions } from "../collectives/inter/peer-call";
import {
  prepareBcast,
  prepareGather,
  prepareGatherv,
  prepareScatter,
  prepareScatterv,
} from "../collectives/inter/rooted";
import type { TwoGroupRoot } from "../collectives/inter/inter-call";
import { barrierOn } from "../collectives/primitives";
import type { Arrived } from "./collectives/collective-types";
import { InterReductions } from "./inter-reductions";
import type { ResultAt, InterOptions, InterRooted } from "./inter-types";

/** An intercommunicator's collectives. Both groups call them, and lists have an entry for each rank of the other. */
export class InterCalls extends InterReductions {
  /** MPI_Barrier: no rank leaves before all of the other group have entered. */
  barrier(options?: PeerOptions): Promise<void> {
    return this.startCollective("barrier", options, (call) => ({ signature: call.signed(), run: barrierOn }));
  }

  /** MPI_Bcast: the root's data, at the root and in the other group. */
  bcast<T, Root extends TwoGroupRoot = TwoGroupRoot>(
    data: T | undefined,
    options: InterRooted<IntoOptions, Root>,
  ): Promise<ResultAt<Root, number | "self", Arrived<T>>>;
  bcast(data: unknown, options?: InterRooted<IntoOptions>): Promise<unknown> {
    return this.startCollective("bcast", options, (call) => prepareBcast(call, data, options));
  }

  /** MPI_Gather: the other group's data, at the root. */
  gather<T, Root extends TwoGroupRoot = TwoGroupRoot>(
    data: T | undefined,
    options: InterRooted<PeerOptions, Root>,
  ): Promise<ResultAt<Root, "self", Arrived<T>[]>>;
  gather(data: unknown, options?: InterRooted<PeerOptions>): Promise<unknown> {
    return this.startCollective("gather", options, (call) => prepareGather(call, data, options));
  }

  /** MPI_Gatherv: the other group's arrays as one, at the root. */
  gatherv<A extends Destination = TypedArray, Root extends TwoGroupRoot = TwoGroupRoot>(
    array: A | undefined,
    options: InterRooted<GathervOptions, Root>,
  ): Promise<ResultAt<Root, "self", Gathered<Arrived<A>>>>;
  gatherv(array: unknown, options?: InterRooted<GathervOptions>): Promise<unknown> {
    return this.startCollective("gatherv", options, (call) => prepareGatherv(call, array, options));
  }

  /** MPI_Scatter: in the other group, this rank's entry of the root's list. */
  scatter<T, Root extends TwoGroupRoot = TwoGroupRoot>(
    list: readonly T[] | undefined,
    options: InterRooted<PeerOptions, Root>,
  ): Promise<ResultAt<Root, number, Arrived<T>>>;
  scatter(list: unknown, options?: InterRooted<PeerOptions>): Promise<unknown> {
    return this.startCollective("scatter", options, (call) => prepareScatter(call, list, options));
  }

  /** MPI_Scatterv: in the other group, this rank's block of the root's array. */
  scatterv<A extends Destination = TypedArray, Root extends TwoGroupRoot = TwoGroupRoot>(
    array: A | undefined,
    options: InterRooted<ScattervOptions, Root>,
  ): Promise<ResultAt<Root, number, Arrived<A>>>;
  scatterv(array: unknown, options?: InterRooted<ScattervOptions>): Promise<unknown> {
    return this.startCollective("scatterv", options, (call) => prepareScatterv(call, array, options));
  }

  /** MPI_Allgather: the other group's data. */
  allgather<T>(data: T, options?: PeerOptions): Promise<Arrived<T>[]>;
  allgather(data: unknown, options?: PeerOptions): Promise<unknown> {
    return this.startCollective("allgather", options, (call) => prepareAllgather(call, data));
  }

  /** MPI_Allgatherv: the other group's arrays as one. */
  allgatherv<A extends Destination>(
    array: A,
    options?: InterOptions<GathervOptions>,
  ): Promise<Gathered<Arrived<A>>>;
  allgatherv(array: unknown, options?: GathervOptions): Promise<unknown> {
    return this.startCollective("allgatherv", options, (call) => prepareAllgatherv(call, array, options));
  }

  /** MPI_Alltoall: entry r of the list goes to rank r of the other group, and entry r of the result comes from it. */
  alltoall<T>(list: readonly T[], options?: PeerOptions): Promise<Arrived<T>[]>;
  alltoall(list: unknown, options?: PeerOptions): Promise<unknown> {
    return this.startCollective("alltoall", options, (call) => prepareAlltoall(call, list));
  }

  /** MPI_Alltoallv: `counts[r]` elements go to rank r of the other group. */
  alltoallv<A extends Destination>(
    array: A,
    options: InterOptions<AlltoallvOptions>,
  ): Promise<Gathered<Arrived<A>>>;
  alltoallv(array: unknown, options?: AlltoallvOptions): Promise<unknown> {
    return this.startCollective("alltoallv", options, (call) => prepareAlltoallv(call, array, options));
  }

  /** MPI_Alltoallw: as `alltoallv`, with an array or a view for each rank of the other group. */
  alltoallw<Into extends Destination>(
    blocks: readonly Destination[],
    options: InterOptions<AlltoallwOptions> & { into: readonly Into[] },
  ): Promise<Gathered<Arrived<Into>[]>>;
  alltoallw<A extends Destination>(
    blocks: readonly A[],
    options?: InterOptions<AlltoallwOptions>,
  ): Promise<Gathered<Arrived<A>>>;
  alltoallw(blocks: unknown, options?: AlltoallwOptions): Promise<unknown> {
    return this.startCollective("alltoallw", options, (call) => prepareAlltoallw(call, blocks, options));
  }
}
