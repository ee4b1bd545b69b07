import type { TypedArray } from "../../../../lib/element-types";
import type { BuiltinOp } from "../../../../lib/reduce/operators";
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
} from "../../collectives/calls/options";
import type { Collective } from "../../collectives/selection/registry";
import type { AlgorithmExplanation } from "../../collectives/selection/selector";
import { planAdjacent, planEdges } from "../../construction/graph-plans";
import { planGroups, planSplit } from "../../construction/plans";
import type { View } from "../../datatypes";
import type { Destination } from "../../datatypes/payloads";
import { allocateArray } from "../../datatypes/shared-arrays";
import { openFile } from "../../files/open-file";
import { partOf, partOver } from "../../rma/create";
import type {
  AlgorithmChoices,
  AlgorithmQuery,
  Arrived,
  Combiner,
  Operator,
  Reduced,
  Reducible,
} from "../collectives/collective-types";
import type { Collectives } from "../collectives/collectives";
import { type OpenFileOptions, ParallelFile } from "../files/file";
import { warnOfOptions } from "../known-options";
import type { Abortable, Peer } from "../point-to-point/message-types";
import type { Init } from "../requests/persistent-request";
import { allocateSharedWindow, type SharedWindow } from "../windows/shared-window";
import { newWindow, type Window } from "../windows/window";
import type { Like, WindowOptions } from "../windows/window-types";
import { BaseCommunicator } from "./base-communicator";
import type { CartesianCommunicator } from "./cartesian-communicator";
import {
  type AdjacentGraphOptions,
  type CartOptions,
  checkAdjacency,
  checkColour,
  checkEdges,
  checkKey,
  type CreateGroupOptions,
  type GraphOptions,
  type SplitOptions,
} from "./constructor-options";
import {
  constructCall,
  createCart,
  createGroup,
  createIntercomm,
  duplicate,
  inheriting,
  splitByPlace,
} from "./constructors";
import type { CommunicatorFactory } from "./factory";
import type { GraphCommunicator } from "./graph-communicator";
import type { Group } from "./group";
import type { Intercommunicator } from "./intercommunicator";
import { agree, failedRanksOf, grow, revoke, shrink } from "./recovery";
import type { CommunicatorState } from "./state";

/** All but `localLeader` and `signal` matter at the leader alone. */
export interface IntercommOptions extends CreateGroupOptions {
  /** The rank that speaks for this group. Defaults to 0. */
  localLeader?: number | undefined;
  /** A communicator that holds both leaders, such as the world. */
  peer?: Communicator | undefined;
  /** The other group's leader, as a rank of `peer`. */
  remoteLeader?: number | undefined;
}

/**
 * A group of ranks with a private space of messages: MPI_Comm. Its calls are in the order of the MPI standard, after
 * those of `BaseCommunicator`, which has the point-to-point calls.
 */
export class Communicator extends BaseCommunicator {
  readonly #state: CommunicatorState;
  readonly #collectives: Collectives;
  readonly #factory: CommunicatorFactory;

  /** @internal */
  constructor(state: CommunicatorState, factory: CommunicatorFactory) {
    super(state);
    this.#state = state;
    this.#collectives = state.collectives;
    this.#factory = factory;
  }

  // Collective communication. All ranks make these calls in the same order; one that is not awaited is non-blocking.

  /** MPI_Barrier: no rank leaves before all have entered. */
  barrier(options?: CollectiveOptions): Promise<void> {
    return this.#collectives.start("barrier", undefined, options);
  }

  /** MPI_Bcast: the root's data, which other ranks need not pass. The root gets its own typed array back, uncopied. */
  bcast<Into extends Destination>(
    data: Destination | undefined,
    options: IntoOptions & Rooted & { into: Into },
  ): Promise<Arrived<Into>>;
  bcast<T>(data: T | undefined, options: IntoOptions & Rooted): Promise<Arrived<T>>;
  bcast(data: unknown, options?: IntoOptions & Rooted): Promise<unknown> {
    return this.#collectives.start("bcast", data, options);
  }

  /** MPI_Gather: every rank's data, in rank order, at the root. Other ranks get undefined. */
  gather<T>(data: T, options: BlockOptions & Rooted): Promise<Arrived<T>[] | undefined> {
    return this.#collectives.start("gather", data, options);
  }

  /** MPI_Gatherv: all ranks' arrays as one, at the root, which need not know their lengths. Others get undefined. */
  gatherv<A extends Destination>(
    array: A,
    options: GathervOptions & Rooted,
  ): Promise<Gathered<Arrived<A>> | undefined> {
    return this.#collectives.start("gatherv", array, options);
  }

  /** MPI_Scatter: this rank's entry of the root's list. */
  scatter<T>(list: readonly T[] | undefined, options: BlockOptions & Rooted): Promise<Arrived<T>> {
    return this.#collectives.start("scatter", list, options);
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
    return this.#collectives.start("scatterv", array, options);
  }

  /** MPI_Allgather: every rank's data, in rank order. */
  allgather<T>(data: T, options?: BlockOptions): Promise<Arrived<T>[]> {
    return this.#collectives.start("allgather", data, options);
  }

  /** MPI_Allgatherv: all ranks' arrays as one. No rank need know the others' lengths. */
  allgatherv<A extends Destination>(array: A, options?: GathervOptions): Promise<Gathered<Arrived<A>>> {
    return this.#collectives.start("allgatherv", array, options);
  }

  /** MPI_Alltoall: entry r of the list goes to rank r, and entry r of the result comes from it. */
  alltoall<T>(list: readonly T[], options?: BlockOptions): Promise<Arrived<T>[]> {
    return this.#collectives.start("alltoall", list, options);
  }

  /** MPI_Alltoallv: `counts[r]` elements go to rank r. The result's `counts` say how many came from each rank. */
  alltoallv<A extends Destination>(array: A, options: AlltoallvOptions): Promise<Gathered<Arrived<A>>> {
    return this.#collectives.start("alltoallv", array, options);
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
    return this.#collectives.start("alltoallw", blocks, options);
  }

  // Reductions. A floating-point result has the same bits on every rank and in every run.

  /** MPI_Reduce: all ranks' data combined, at the root. Other ranks get undefined, and ignore `into`. */
  reduce<T extends Reducible>(
    data: T,
    op: Operator<T>,
    options: ReductionOptions & Rooted,
  ): Promise<Reduced<T> | undefined>;
  reduce<T>(data: T, op: Combiner<T>, options: ReductionOptions & Rooted): Promise<T | undefined>;
  reduce(data: unknown, op: unknown, options?: ReductionOptions & Rooted): Promise<unknown> {
    return this.#collectives.start("reduce", data, options, op);
  }

  /** MPI_Allreduce: all ranks' data combined, at every rank. */
  allreduce<T extends Reducible>(data: T, op: Operator<T>, options?: ReductionOptions): Promise<Reduced<T>>;
  allreduce<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T>;
  allreduce(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.#collectives.start("allreduce", data, options, op);
  }

  /**
   * An MPI_Allreduce to one number: the correctly rounded total of all elements of all ranks' arrays, which may
   * differ in length. It has the same bits however the values are ordered or spread.
   */
  exactSum(array: Float64Array | View<Float64Array>, options?: CollectiveOptions): Promise<number> {
    return this.#collectives.exactSum(array, options);
  }

  /** MPI_Reduce_scatter, or without `counts` MPI_Reduce_scatter_block: this rank's block of the combined array. */
  reduceScatter<A extends Destination>(
    array: A,
    op: BuiltinOp | Combiner<Arrived<A>>,
    options?: ReduceScatterOptions,
  ): Promise<Arrived<A>> {
    return this.#collectives.start("reduceScatter", array, options, op);
  }

  /** MPI_Scan: the data of ranks 0 to this one, combined. */
  scan<T extends Reducible>(data: T, op: Operator<T>, options?: ReductionOptions): Promise<Reduced<T>>;
  scan<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T>;
  scan(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.#collectives.start("scan", data, options, op);
  }

  /** MPI_Exscan: the data of all lower ranks, combined. Rank 0 gets undefined, and its `into` is untouched. */
  exscan<T extends Reducible>(
    data: T,
    op: Operator<T>,
    options?: ReductionOptions,
  ): Promise<Reduced<T> | undefined>;
  exscan<T>(data: T, op: Combiner<T>, options?: ReductionOptions): Promise<T | undefined>;
  exscan(data: unknown, op: unknown, options?: ReductionOptions): Promise<unknown> {
    return this.#collectives.start("exscan", data, options, op);
  }

  // Persistent collectives. Each takes the arguments of the plain call, and is itself a collective. Each `start` of
  // the request then reads the data as it is by then, and resolves as the plain call does.

  /** MPI_Barrier_init. */
  barrierInit(options?: CollectiveOptions): Init<void> {
    return this.#collectives.init("barrier", undefined, options);
  }

  /** MPI_Bcast_init. */
  bcastInit<Into extends Destination>(
    data: Destination | undefined,
    options: IntoOptions & Rooted & { into: Into },
  ): Init<Arrived<Into>>;
  bcastInit<T>(data: T | undefined, options: IntoOptions & Rooted): Init<Arrived<T>>;
  bcastInit(data: unknown, options: IntoOptions & Rooted): Init<unknown> {
    return this.#collectives.init("bcast", data, options);
  }

  /** MPI_Gather_init. */
  gatherInit<T>(data: T, options: BlockOptions & Rooted): Init<Arrived<T>[] | undefined> {
    return this.#collectives.init("gather", data, options);
  }

  /** MPI_Gatherv_init. */
  gathervInit<A extends Destination>(
    array: A,
    options: GathervOptions & Rooted,
  ): Init<Gathered<Arrived<A>> | undefined> {
    return this.#collectives.init("gatherv", array, options);
  }

  /** MPI_Scatter_init. */
  scatterInit<T>(list: readonly T[] | undefined, options: BlockOptions & Rooted): Init<Arrived<T>> {
    return this.#collectives.init("scatter", list, options);
  }

  /** MPI_Scatterv_init. */
  scattervInit<A extends Destination = TypedArray>(
    array: A | undefined,
    options: ScattervOptions & Rooted,
  ): Init<Arrived<A>> {
    return this.#collectives.init("scatterv", array, options);
  }

  /** MPI_Allgather_init. */
  allgatherInit<T>(data: T, options?: BlockOptions): Init<Arrived<T>[]> {
    return this.#collectives.init("allgather", data, options);
  }

  /** MPI_Allgatherv_init. */
  allgathervInit<A extends Destination>(array: A, options?: GathervOptions): Init<Gathered<Arrived<A>>> {
    return this.#collectives.init("allgatherv", array, options);
  }

  /** MPI_Alltoall_init. */
  alltoallInit<T>(list: readonly T[], options?: BlockOptions): Init<Arrived<T>[]> {
    return this.#collectives.init("alltoall", list, options);
  }

  /** MPI_Alltoallv_init. */
  alltoallvInit<A extends Destination>(array: A, options: AlltoallvOptions): Init<Gathered<Arrived<A>>> {
    return this.#collectives.init("alltoallv", array, options);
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
    return this.#collectives.init("alltoallw", blocks, options);
  }

  /** MPI_Reduce_init. */
  reduceInit<T>(data: T, op: Operator<T>, options: ReductionOptions & Rooted): Init<Reduced<T> | undefined> {
    return this.#collectives.init("reduce", data, options, op);
  }

  /** MPI_Allreduce_init. */
  allreduceInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T>> {
    return this.#collectives.init("allreduce", data, options, op);
  }

  /** MPI_Reduce_scatter_init, or without `counts` MPI_Reduce_scatter_block_init. */
  reduceScatterInit<A extends Destination>(
    array: A,
    op: BuiltinOp | Combiner<Arrived<A>>,
    options?: ReduceScatterOptions,
  ): Init<Arrived<A>> {
    return this.#collectives.init("reduceScatter", array, options, op);
  }

  /** MPI_Scan_init. */
  scanInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T>> {
    return this.#collectives.init("scan", data, options, op);
  }

  /** MPI_Exscan_init. */
  exscanInit<T>(data: T, op: Operator<T>, options?: ReductionOptions): Init<Reduced<T> | undefined> {
    return this.#collectives.init("exscan", data, options, op);
  }

  // The choice of algorithms

  /** The algorithm of the latest collective. A rank that a bcast or a scatter goes to knows it once the call ends. */
  get lastAlgorithm(): string | undefined {
    return this.#collectives.lastAlgorithm;
  }

  /**
   * Replaces this communicator's choices, which come before the job's and which `dup` passes on, as hints in
   * MPI_Comm_set_info do. It sends nothing: all ranks must make the same call between the same collectives.
   */
  setAlgorithms(choices: AlgorithmChoices): void {
    this.#collectives.setAlgorithms(choices);
  }

  /** The algorithm that such a call would run by, why, and why not each of the others. It sends nothing. */
  explainAlgorithm(collective: Collective, query: AlgorithmQuery = {}): AlgorithmExplanation {
    return this.#collectives.explainAlgorithm(collective, query);
  }

  // Groups and communicators

  /** MPI_COMM_SELF: this rank alone. */
  get self(): Communicator {
    return this.#factory.self;
  }

  /** MPI_Comm_dup: the same ranks and topology, with messages that never mix with this communicator's. */
  dup(options?: Abortable): Promise<Communicator> {
    return duplicate(this.#state, this.#factory.plain, options);
  }

  /** MPI_Comm_create. Every rank calls it, with one group or with disjoint ones. Undefined outside the group. */
  create(group: Group, options?: Abortable): Promise<Communicator | undefined> {
    return constructCall(this.#state.channel, "create", options, () =>
      planGroups(this.#state.checkSubgroup(group), this.#factory.plain),
    );
  }

  /** MPI_Comm_create_group. Only the group's members need call it; another rank gets undefined at once. */
  createGroup(group: Group, options?: CreateGroupOptions): Promise<Communicator | undefined> {
    return createGroup(this.#state, group, options, this.#factory.plain);
  }

  /** MPI_Comm_split. */
  split(options: SplitOptions & { color: number }): Promise<Communicator>;
  split(options: SplitOptions): Promise<Communicator | undefined>;
  split(options?: SplitOptions): Promise<Communicator | undefined> {
    return constructCall(this.#state.channel, "split", options, () =>
      planSplit(checkColour(options), checkKey(options), this.#factory.plain),
    );
  }

  /** MPI_Comm_split_type with MPI_COMM_TYPE_SHARED: the ranks on this rank's node. */
  splitByNode(options?: Omit<SplitOptions, "color">): Promise<Communicator> {
    return splitByPlace(this.#state, "node", options, this.#factory.plain);
  }

  /** MPI_Comm_split_type: the ranks that are threads of this rank's process, and so can share a window. */
  splitByProcess(options?: Omit<SplitOptions, "color">): Promise<Communicator> {
    return splitByPlace(this.#state, "process", options, this.#factory.plain);
  }

  /** MPI_Intercomm_create: joins this communicator's ranks with those of another, which make the same call. */
  createIntercomm(options: IntercommOptions): Promise<Intercommunicator>;
  createIntercomm(options?: IntercommOptions): Promise<Intercommunicator> {
    const peer = options?.peer instanceof Communicator ? options.peer.#state : undefined;
    return createIntercomm(this.#state, peer, options, this.#factory.inter);
  }

  // Virtual topologies

  /** MPI_Cart_create. Ranks keep their numbers, and those beyond the grid get undefined. */
  createCart(options: CartOptions): Promise<CartesianCommunicator | undefined> {
    return createCart(this.#state, options, this.#factory.cartesian);
  }

  /** MPI_Dist_graph_create_adjacent: each rank gives its own edges, in the order of its blocks. */
  createDistGraphAdjacent(options: AdjacentGraphOptions): Promise<GraphCommunicator>;
  createDistGraphAdjacent(options: AdjacentGraphOptions<Peer>): Promise<GraphCommunicator<Peer>>;
  createDistGraphAdjacent(
    options?: AdjacentGraphOptions<Peer>,
  ): Promise<GraphCommunicator<Peer> | undefined> {
    return constructCall(this.#state.channel, "createDistGraphAdjacent", options, () =>
      planAdjacent(checkAdjacency(options, this.size), this.#factory.graph),
    );
  }

  /** MPI_Dist_graph_create: any rank gives any edges. Each rank's neighbours are then in rank order. */
  createDistGraph(options: GraphOptions<Peer>): Promise<GraphCommunicator>;
  createDistGraph(options?: GraphOptions<Peer>): Promise<GraphCommunicator | undefined> {
    return constructCall(this.#state.channel, "createDistGraph", options, () =>
      planEdges(checkEdges(options?.edges, this.size), this.#factory.graph),
    );
  }

  // Memory allocation

  /**
   * MPI_Alloc_mem: `length` zeros that the other ranks of this process can read where they lie, so that a large
   * message goes straight to its destination. An ordinary array if there are none. It involves no other rank.
   */
  allocateShared<A extends TypedArray>(type: new (length: number) => A, length: number): A;
  allocateShared(type: new (length: number) => TypedArray, length: number, ignored?: unknown): TypedArray {
    warnOfOptions("allocateShared", ignored, this.#state.channel.endpoint);
    return allocateArray(type, length, this.#state.channel.endpoint.sharesMemory);
  }

  // Process creation

  /**
   * A new communicator of these ranks, in their order, and then of all that wait to join the job, which may be
   * none. It is their `world`. Ranks that have died stay in it, so `shrink` first.
   */
  grow(options?: Abortable): Promise<Communicator> {
    // It inherits no choice of algorithms, as the newcomers would not know it.
    return grow(this.#state, this.#factory.plain, options);
  }

  // One-sided communication

  /** MPI_Win_create: a window whose part on this rank starts as `array`, which is its `local` copy. */
  createWindow<A extends TypedArray>(
    array: A,
    options?: WindowOptions,
  ): Promise<Window<A> & { readonly local: A }> {
    return newWindow<A>(this.#state, "createWindow", () => partOver(array), options) as never;
  }

  /** MPI_Win_allocate: a window whose part on this rank is `length` zeros, with no local copy. */
  allocateWindow<A extends TypedArray>(
    type: new (length: number) => A,
    length: number,
    options?: WindowOptions,
  ): Promise<Window<A>> {
    return newWindow<A>(this.#state, "allocateWindow", () => partOf(type, length), options);
  }

  /**
   * MPI_Win_allocate_shared: a window whose part on this rank is `length` zeros, and whose parts all ranks read and
   * write directly. The ranks must be threads of one process, as those of `splitByProcess` are.
   */
  allocateSharedWindow<A extends TypedArray>(
    type: new (length: number) => A,
    length: number,
    options?: Abortable,
  ): Promise<SharedWindow<Like<A>>>;
  allocateSharedWindow(
    type: new (length: number) => TypedArray,
    length: number,
    options?: Abortable,
  ): Promise<SharedWindow> {
    return allocateSharedWindow(this.#state, type, length, options);
  }

  // I/O

  /** MPI_File_open: all ranks open the same file, which they must see under the same path. */
  openFile(path: string, options?: OpenFileOptions): Promise<ParallelFile> {
    const { channel, runtime } = this.#state;
    return openFile(channel, runtime.files, path, options, (file) => new ParallelFile(file));
  }

  // Fault tolerance (ULFM). These calls work in any job, but only one that is started with `--fault-tolerant`
  // outlives the death of a rank.

  /** MPIX_Comm_get_failed: the ranks that are known to have died, in the order of their deaths. */
  get failedRanks(): number[] {
    return failedRanksOf(this.#state.channel);
  }

  /** MPIX_Comm_ack_failed: gives `failedRanks`, and lets receives from any source wait again until the next death. */
  acknowledgeFailures(): number[] {
    this.#state.channel.mailbox.matcher.acknowledgeLosses();
    return this.failedRanks;
  }

  /** MPIX_Comm_revoke: every pending and later call, on all ranks, fails with MPI_ERR_REVOKED, but `agree` and `shrink`. */
  revoke(): void {
    revoke(this.#state.channel);
  }

  /** MPIX_Comm_is_revoked. */
  get revoked(): boolean {
    return this.#state.channel.mailbox.failure !== undefined;
  }

  /**
   * MPIX_Comm_agree: the AND of the ranks' flags, bit by bit for integers. Every survivor gets the same result,
   * whoever dies meanwhile. A rank that dies before it calls has no say, and is in `failedRanks` by the end.
   */
  agree(flag: boolean, options?: Abortable): Promise<boolean>;
  agree(flag: number, options?: Abortable): Promise<number>;
  agree(flag: boolean | number, options?: Abortable): Promise<unknown> {
    return agree(this.#state, flag, options);
  }

  /** MPIX_Comm_shrink: a new communicator of the survivors, in their old order. It works on a revoked one too. */
  shrink(options?: Abortable): Promise<Communicator> {
    return shrink(this.#state, inheriting(this.#state, this.#factory.plain), options);
  }
}
