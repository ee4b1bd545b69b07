import type { Adjacency, HalfEdge } from "../../topology/adjacency";
import type { Abortable, Peer } from "../point-to-point/message-types";
import { duplicate } from "./constructors";
import type { CommunicatorFactory } from "./factory";
import type { CommunicatorState } from "./state";
import { TopologyCommunicator } from "./topology-communicator";

const ranksOf = (edges: readonly HalfEdge[]): readonly Peer[] => Object.freeze(edges.map(([rank]) => rank));
const weightsOf = (edges: readonly HalfEdge[]): readonly number[] =>
  Object.freeze(edges.map(([, weight]) => weight));

/** A communicator whose ranks form a directed graph. Its four lists are MPI_Dist_graph_neighbors. */
export class GraphCommunicator<Neighbor extends Peer = number> extends TopologyCommunicator<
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
  readonly #state: CommunicatorState;
  readonly #factory: CommunicatorFactory;
  readonly #adjacency: Adjacency;

  /** @internal */
  constructor(state: CommunicatorState, factory: CommunicatorFactory, adjacency: Adjacency) {
    const [sources, destinations] = [ranksOf(adjacency.incoming), ranksOf(adjacency.outgoing)];
    super(state, factory, { sources, destinations, opposed: false });
    this.sources = sources as readonly Neighbor[];
    this.destinations = destinations as readonly Neighbor[];
    this.sourceWeights = weightsOf(adjacency.incoming);
    this.destinationWeights = weightsOf(adjacency.outgoing);
    this.#state = state;
    this.#factory = factory;
    this.#adjacency = adjacency;
  }

  /** MPI_Comm_dup, which keeps the graph. */
  override dup(options?: Abortable): Promise<GraphCommunicator<Neighbor>> {
    const copy = duplicate(this.#state, (channel) => this.#factory.graph(channel, this.#adjacency), options);
    return copy as Promise<GraphCommunicator<Neighbor>>;
  }
}
