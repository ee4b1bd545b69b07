import { type Destination, toPayload } from "../../../lib/data";
import { type Payload, storageOf } from "../../../lib/payload";
import { checkList, outgoingBlocks, flatPayload, totalBytes } from "../collectives/calls/counts";
import { FlatTarget } from "../collectives/calls/flat-target";
import type { Gathered, PerRank } from "../collectives/calls/options";
import { ListTarget, ONLY_ALGORITHM, PeerCall, type PeerOptions } from "../collectives/inter/peer-call";
import { exchangeFlat, exchangeWithNeighbours } from "../collectives/neighbour/exchange";
import { Team } from "../collectives/team";
import type { Channel } from "../messaging/channel";
import type { Operation } from "../messaging/operation";
import type { Neighbourhood } from "../topology/neighbourhood";
import { NEIGHBOUR_OPTIONS } from "./collective-options";
import type { Arrived } from "./collective-types";
import { Communicator } from "./communicator";
import type { Runtime } from "./runtime";

type NeighbourCollective = keyof typeof NEIGHBOUR_OPTIONS;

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

/** The collectives of a topology. `Absent` is what an open edge gives, where there can be one. */
export class NeighbourCalls<Absent> extends Communicator {
  readonly #neighbourhood: Neighbourhood;

  /** @internal */
  constructor(runtime: Runtime, channel: Channel, neighbourhood: Neighbourhood) {
    super(runtime, channel);
    this.#neighbourhood = neighbourhood;
  }

  /** MPI_Neighbor_allgather: sends the data to every neighbour, and gives each neighbour's. */
  neighborAllgather<T>(data: T, options?: NeighborOptions): Promise<(Arrived<T> | Absent)[]> {
    return this.#list("neighborAllgather", options, ({ size }) =>
      new Array<Payload>(size).fill(toPayload(data)),
    );
  }

  /** MPI_Neighbor_alltoall, or with views MPI_Neighbor_alltoallw: one entry to and from each neighbour. */
  neighborAlltoall<T>(list: readonly T[], options?: NeighborOptions): Promise<(Arrived<T> | Absent)[]> {
    return this.#list("neighborAlltoall", options, (call) => Array.from(checkList(call, list), toPayload));
  }

  /** MPI_Neighbor_allgatherv: the neighbours' arrays as one. No rank need know the others' lengths. */
  neighborAllgatherv<A extends Destination>(
    array: A,
    options?: NeighborAllgathervOptions,
  ): Promise<Gathered<Arrived<A>>> {
    return this.#flat("neighborAllgatherv", array, options, ({ size }, whole) =>
      new Array<Payload>(size).fill(whole),
    );
  }

  /** MPI_Neighbor_alltoallv: `counts[i]` elements go to neighbour i. The result's `counts` say how many came. */
  neighborAlltoallv<A extends Destination>(
    array: A,
    options: NeighborAlltoallvOptions,
  ): Promise<Gathered<Arrived<A>>>;
  neighborAlltoallv(array: unknown, options?: NeighborAlltoallvOptions): Promise<unknown> {
    return this.#flat("neighborAlltoallv", array, options, (call, whole) =>
      outgoingBlocks(call, whole, options),
    );
  }

  #list<Entry>(
    kind: NeighbourCollective,
    options: NeighborOptions | undefined,
    blocksOf: (call: PeerCall) => Payload[],
  ): Promise<Entry[]> {
    return this.channel.collective<(Payload | undefined)[], Entry[]>(kind, options?.signal, (operation) => {
      const { sending, receiving } = this.#calls(kind, operation, options);
      const outgoing = blocksOf(sending);
      const target = new ListTarget(receiving, options?.into, outgoing);
      operation.byteLength = totalBytes(outgoing);
      return {
        signature: sending.signature(ONLY_ALGORITHM),
        run: (link) => exchangeWithNeighbours(new Team(link), this.#neighbourhood, outgoing, target.places),
        finish: (blocks) => target.finish(blocks) as Entry[],
      };
    });
  }

  #flat<Data>(
    kind: NeighbourCollective,
    array: unknown,
    options: NeighborAllgathervOptions | undefined,
    blocksOf: (call: PeerCall, whole: Payload) => Payload[],
  ): Promise<Gathered<Data>> {
    return this.channel.collective<Payload[], Gathered<Data>>(kind, options?.signal, (operation) => {
      const { sending, receiving } = this.#calls(kind, operation, options);
      const whole = flatPayload(sending, array);
      const outgoing = blocksOf(sending, whole);
      const target = new FlatTarget(receiving, whole.type, options);
      operation.byteLength = totalBytes(outgoing);
      return {
        signature: sending.signature(ONLY_ALGORITHM, storageOf(whole.type).id),
        run: (link) => exchangeFlat(new Team(link), this.#neighbourhood, outgoing, target),
        finish: (blocks) => target.finish(blocks) as Gathered<Data>,
      };
    });
  }

  #calls(
    kind: NeighbourCollective,
    operation: Operation,
    options: PeerOptions | undefined,
  ): Record<"sending" | "receiving", PeerCall> {
    if (options !== undefined) NEIGHBOUR_OPTIONS[kind].check(options, this.channel.endpoint);
    const { sources, destinations } = this.#neighbourhood;
    return {
      sending: new PeerCall(this.collectives, kind, operation, options, destinations.length),
      receiving: new PeerCall(this.collectives, kind, operation, options, sources.length),
    };
  }
}
