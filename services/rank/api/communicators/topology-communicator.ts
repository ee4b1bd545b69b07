import type { Gathered, PerRank } from "../../collectives/calls/options";
import type { PeerOptions } from "../../collectives/inter/peer-call";
import { type NeighbourCollective, prepareNeighbourCall } from "../../collectives/neighbour/calls";
import type { Destination } from "../../datatypes/payloads";
import type { Operation } from "../../messaging/operation";
import type { Neighbourhood } from "../../topology/neighbourhood";
import { NEIGHBOUR_OPTIONS } from "../collectives/collective-options";
import type { Arrived } from "../collectives/collective-types";
import { initCollective } from "../collectives/persistent";
import type { Init } from "../requests/persistent-request";
import { Communicator } from "./communicator";
import type { CommunicatorFactory } from "./factory";
import type { CommunicatorState } from "./state";

/** Options of neighborAllgather and neighborAlltoall. */
export interface NeighborOptions extends PeerOptions {
  /** An array or a view for each incoming block. One at an open edge is untouched, and may be undefined. */
  into?: readonly (Destination | undefined)[] | undefined;
}

/** Options of neighborAllgatherv. */
export interface NeighborAllgathervOptions extends PeerOptions {
  /** Receives all blocks. */
  into?: Destination | undefined;
  /** Where each incoming block starts in `into`. Defaults to one after another. */
  displs?: PerRank | undefined;
}

/** Options of neighborAlltoallv. */
export interface NeighborAlltoallvOptions extends NeighborAllgathervOptions {
  /** How many elements go to each neighbour. */
  counts: PerRank;
  /** Where each outgoing block starts in the input. Defaults to one after another. */
  sendDispls?: PerRank | undefined;
}

/** A communicator with a topology, and so with neighbour collectives. `Absent` is what an open edge gives. */
export class TopologyCommunicator<Absent> extends Communicator {
  readonly #state: CommunicatorState;
  readonly #neighbourhood: Neighbourhood;

  /** @internal */
  constructor(state: CommunicatorState, factory: CommunicatorFactory, neighbourhood: Neighbourhood) {
    super(state, factory);
    this.#state = state;
    this.#neighbourhood = neighbourhood;
  }

  /** MPI_Neighbor_allgather: sends the data to every neighbour, and gives each neighbour's. */
  neighborAllgather<T>(data: T, options?: NeighborOptions): Promise<(Arrived<T> | Absent)[]> {
    return this.#start("neighborAllgather", data, options);
  }

  /** MPI_Neighbor_alltoall, or with views MPI_Neighbor_alltoallw: one entry to and from each neighbour. */
  neighborAlltoall<T>(list: readonly T[], options?: NeighborOptions): Promise<(Arrived<T> | Absent)[]> {
    return this.#start("neighborAlltoall", list, options);
  }

  /** MPI_Neighbor_allgatherv: the neighbours' arrays as one. No rank need know the others' lengths. */
  neighborAllgatherv<A extends Destination>(
    array: A,
    options?: NeighborAllgathervOptions,
  ): Promise<Gathered<Arrived<A>>> {
    return this.#start("neighborAllgatherv", array, options);
  }

  /** MPI_Neighbor_alltoallv: `counts[i]` elements go to neighbour i. The result's `counts` say how many came. */
  neighborAlltoallv<A extends Destination>(
    array: A,
    options: NeighborAlltoallvOptions,
  ): Promise<Gathered<Arrived<A>>> {
    return this.#start("neighborAlltoallv", array, options);
  }

  /** MPI_Neighbor_allgather_init. */
  neighborAllgatherInit<T>(data: T, options?: NeighborOptions): Init<(Arrived<T> | Absent)[]> {
    return this.#init("neighborAllgather", data, options);
  }

  /** MPI_Neighbor_alltoall_init, or with views MPI_Neighbor_alltoallw_init. */
  neighborAlltoallInit<T>(list: readonly T[], options?: NeighborOptions): Init<(Arrived<T> | Absent)[]> {
    return this.#init("neighborAlltoall", list, options);
  }

  /** MPI_Neighbor_allgatherv_init. */
  neighborAllgathervInit<A extends Destination>(
    array: A,
    options?: NeighborAllgathervOptions,
  ): Init<Gathered<Arrived<A>>> {
    return this.#init("neighborAllgatherv", array, options);
  }

  /** MPI_Neighbor_alltoallv_init. */
  neighborAlltoallvInit<A extends Destination>(
    array: A,
    options: NeighborAlltoallvOptions,
  ): Init<Gathered<Arrived<A>>> {
    return this.#init("neighborAlltoallv", array, options);
  }

  #start<Result>(kind: NeighbourCollective, data: unknown, options?: PeerOptions): Promise<Result> {
    const { channel, collectives } = this.#state;
    return channel.collective(kind, options?.signal, (operation: Operation) => {
      if (options !== undefined) NEIGHBOUR_OPTIONS[kind].check(options, channel.endpoint);
      return prepareNeighbourCall(collectives.state, operation, this.#neighbourhood, kind, data, options);
    }) as Promise<Result>;
  }

  #init<Result>(kind: NeighbourCollective, data: unknown, options?: PeerOptions): Init<Result> {
    const shared = this.#state.collectives.state;
    return initCollective(shared, kind, NEIGHBOUR_OPTIONS[kind], options, (state, operation, fixed) =>
      prepareNeighbourCall(state, operation, this.#neighbourhood, kind, data, fixed),
    );
  }
}
