import type { Channel } from "../../messaging/channel";
import type { Adjacency, HalfEdge } from "../../topology/adjacency";
import type { Abortable, Peer } from "../point-to-point/message-types";
import { NeighbourCalls } from "./topology-communicator";
import type { Runtime } from "../runtime";

const ranksOf = (edges: readonly HalfEdge[]): readonly Peer[] => Object.freeze(edges.map(([rank]) => rank));
const weightsOf = (edges: readonly HalfEdge[]): readonly number[] =>
  Object.freeze(edges.map(([, weight]) => weight));

/** A communicator whose ranks form a directed graph. Its four lists are MPI_Dist_graph_neighbors. */
export class GraphCommunicator<Neighbor extends Peer = number> extends NeighbourCalls<
  Neighbor extends null ? undefined : never
> {
  /** The ranks with an edge to this one, in the order of the blocks that a neighbour collective receives. */
  readonly sources: readonly Neighbor[];
  /** The ranks that this one has an edge to, in the order of the blocks that a neighbour collective sends. */
  readonly destinations: readonly Neighbor[];
  /** One for each of `sources`. */
  readonly sourceWeights: readonly number[];
  /** One for each of `destinations`. */
  readonly destinationWeights: readonly number[];
  readonly #adjacency: Adjacency;

  /** @internal */
  constructor(runtime: Runtime, channel: Channel, adjacency: Adjacency) {
    const [sources, destinations] = [ranksOf(adjacency.incoming), ranksOf(adjacency.outgoing)];
    super(runtime, channel, { sources, destinations, opposed: false });
    this.sources = sources as readonly Neighbor[];
    this.destinations = destinations as readonly Neighbor[];
    this.sourceWeights = weightsOf(adjacency.incoming);
    this.destinationWeights = weightsOf(adjacency.outgoing);
    this.#adjacency = adjacency;
  }

  /** MPI_Comm_dup, which keeps the graph. */
  override dup(options?: Abortable): Promise<GraphCommunicator<Neighbor>> {
    return this.dupAs(
      options,
      (channel) => this.runtime.communicators.graph(channel, this.#adjacency) as GraphCommunicator<Neighbor>,
    );
  }
}
