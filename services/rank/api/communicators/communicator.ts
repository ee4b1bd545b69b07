import type { TypedArray } from "../../../../lib/element-types";
import { allocateArray } from "../../datatypes/shared-arrays";
import { allgatherValues } from "../../collectives/primitives";
import { meetMembers } from "../../construction/among-members";
import { openChild } from "../../construction/child";
import { planAdjacent, planEdges } from "../../construction/graph-plans";
import { planAgreed, planDuplicate, planGroups, planSplit } from "../../construction/plans";
import { Sideline } from "../../construction/sideline";
import { openFile } from "../../files/open-file";
import type { Channel } from "../../messaging/channel";
import { createWindow, partOf, partOver, type PartRequest } from "../../rma/create";
import { checkTag } from "../arguments";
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
  type IntercommOptions,
  type SplitOptions,
} from "./constructor-options";
import { createIntercomm } from "./constructors";
import { checkGrid } from "./dims";
import { type OpenFileOptions, ParallelFile } from "../files/file";
import type { GraphCommunicator } from "./graph-communicator";
import type { Group } from "./group";
import type { Intercommunicator } from "./intercommunicator";
import { constructCall } from "../construct-call";
import { checkKnownOptions, warnOfOptions, WINDOW_OPTIONS } from "../known-options";
import type { Abortable, Peer } from "../point-to-point/message-types";
import { RecoveryCalls } from "./recovery";
import { allocateSharedWindow, type SharedWindow } from "../windows/shared-window";
import { Window } from "../windows/window";
import type { WindowOptions } from "../windows/window-types";

/** A group of ranks with a private space of messages: MPI_Comm. */
export class Communicator extends RecoveryCalls {
  #sideline: Sideline | undefined;

  /** MPI_COMM_SELF: this rank alone. */
  get self(): Communicator {
    return this.runtime.communicators.self;
  }

  /** @internal */
  get sideline(): Sideline {
    return (this.#sideline ??= new Sideline(this.channel));
  }

  /** MPI_Comm_dup: the same ranks and topology, with messages that never mix with this communicator's. */
  dup(options?: Abortable): Promise<Communicator> {
    return this.dupAs(options, this.runtime.communicators.plain);
  }

  /** MPI_Comm_split. */
  split(options: SplitOptions & { color: number }): Promise<Communicator>;
  split(options: SplitOptions): Promise<Communicator | undefined>;
  split(options?: SplitOptions): Promise<Communicator | undefined> {
    return constructCall(this.channel, "split", options, () =>
      planSplit(checkColour(options), checkKey(options), this.runtime.communicators.plain),
    );
  }

  /** MPI_Comm_split_type with MPI_COMM_TYPE_SHARED: the ranks on this rank's node. */
  splitByNode(options?: Omit<SplitOptions, "color">): Promise<Communicator> {
    return this.#splitBy("node", "splitByNode", options);
  }

  /** MPI_Comm_split_type: the ranks that are threads of this rank's process, and so can share a window. */
  splitByProcess(options?: Omit<SplitOptions, "color">): Promise<Communicator> {
    return this.#splitBy("process", "splitByProcess", options);
  }

  /** MPI_Comm_create. Every rank calls it, with one group or with disjoint ones. Undefined outside the group. */
  create(group: Group, options?: Abortable): Promise<Communicator | undefined> {
    return constructCall(this.channel, "create", options, () =>
      planGroups(this.checkSubgroup(group).members, this.runtime.communicators.plain),
    );
  }

  /** MPI_Comm_create_group. Only the group's members need call it; another rank gets undefined at once. */
  createGroup(group: Group, options?: CreateGroupOptions): Promise<Communicator | undefined> {
    const { channel } = this;
    return channel.startShared<Communicator | undefined>("createGroup", options?.signal, (operation) => {
      const { members } = this.checkSubgroup(group);
      checkKnownOptions("createGroup", options, channel.endpoint);
      const tag = (operation.tag = checkTag(options?.tag ?? 0));
      const ranks = members.map((member) => this.group.rankOf(member)!);
      if (!ranks.includes(this.rank)) return operation.resolve(undefined);
      const open = (context: number): Communicator | undefined =>
        operation.ended
          ? undefined
          : this.runtime.communicators.plain(openChild(channel, context, `createGroup[${tag}]`, members));
      const met = this.sideline.converse(operation, tag, (talk) => meetMembers(channel, ranks, talk));
      operation.follow(met.then(open));
    });
  }

  /** MPI_Intercomm_create: joins this communicator's ranks with those of another, which make the same call. */
  createIntercomm(options: IntercommOptions): Promise<Intercommunicator> {
    return createIntercomm(this, options);
  }

  /** MPI_Cart_create. Ranks keep their numbers, and those beyond the grid get undefined. */
  createCart(options: CartOptions): Promise<CartesianCommunicator | undefined>;
  createCart(options?: CartOptions): Promise<CartesianCommunicator | undefined> {
    return constructCall(this.channel, "createCart", options, () => {
      const grid = checkGrid(options, this.size);
      const { members } = this.channel;
      const blueprint = {
        members: grid.size === this.size ? members : members.slice(0, grid.size),
        make: (channel: Channel) => this.runtime.communicators.cartesian(channel, grid),
      };
      return planAgreed("the grid", grid.toString(), this.rank < grid.size ? blueprint : undefined);
    });
  }

  /** MPI_Dist_graph_create_adjacent: each rank gives its own edges, in the order of its blocks. */
  createDistGraphAdjacent(options: AdjacentGraphOptions): Promise<GraphCommunicator>;
  createDistGraphAdjacent(options: AdjacentGraphOptions<Peer>): Promise<GraphCommunicator<Peer>>;
  createDistGraphAdjacent(
    options?: AdjacentGraphOptions<Peer>,
  ): Promise<GraphCommunicator<Peer> | undefined> {
    return constructCall(this.channel, "createDistGraphAdjacent", options, () =>
      planAdjacent(checkAdjacency(options, this.size), this.runtime.communicators.graph),
    );
  }

  /** MPI_Dist_graph_create: any rank gives any edges. Each rank's neighbours are then in rank order. */
  createDistGraph(options: GraphOptions<Peer>): Promise<GraphCommunicator>;
  createDistGraph(options?: GraphOptions<Peer>): Promise<GraphCommunicator | undefined> {
    return constructCall(this.channel, "createDistGraph", options, () =>
      planEdges(checkEdges(options?.edges, this.size), this.runtime.communicators.graph),
    );
  }

  /** MPI_Win_create: a window whose part on this rank starts as `array`, which is its `local` copy. */
  createWindow<A extends TypedArray>(
    array: A,
    options?: WindowOptions,
  ): Promise<Window<A> & { readonly local: A }> {
    return this.#openWindow<A>("createWindow", () => partOver(array), options) as never;
  }

  /** MPI_Win_allocate: a window whose part on this rank is `length` zeros, with no local copy. */
  allocateWindow<A extends TypedArray>(
    type: new (length: number) => A,
    length: number,
    options?: WindowOptions,
  ): Promise<Window<A>> {
    return this.#openWindow<A>("allocateWindow", () => partOf(type, length), options);
  }

  /**
   * MPI_Win_allocate_shared: a window whose part on this rank is `length` zeros, and whose parts all ranks read and
   * write directly. The ranks must be threads of one process, as those of `splitByProcess` are.
   */
  allocateSharedWindow<A extends TypedArray>(
    type: new (length: number) => A,
    length: number,
    options?: Abortable,
  ): Promise<SharedWindow<A>> {
    return allocateSharedWindow(this, type, length, options);
  }

  /**
   * MPI_Alloc_mem: `length` zeros that the other ranks of this process can read where they lie, so that a large
   * message goes straight to its destination. An ordinary array if there are none. It involves no other rank.
   */
  allocateShared<A extends TypedArray>(type: new (length: number) => A, length: number): A;
  allocateShared(type: new (length: number) => TypedArray, length: number, ignored?: unknown): TypedArray {
    warnOfOptions("allocateShared", ignored, this.channel.endpoint);
    return allocateArray(type, length, this.channel.endpoint.sharesMemory);
  }

  /** MPI_File_open: all ranks open the same file, which they must see under the same path. */
  openFile(path: string, options?: OpenFileOptions): Promise<ParallelFile> {
    return openFile(this.channel, this.runtime.files, path, options, (file) => new ParallelFile(file));
  }

  override free(...ignored: []): void {
    super.free(...ignored);
    this.releaseCollectives();
  }

  /** @internal A `dup` that `make` gives its kind. */
  dupAs<Copy extends Communicator>(
    options: Abortable | undefined,
    make: (channel: Channel) => Copy,
  ): Promise<Copy> {
    const inherit = this.bequeathChoices();
    return constructCall(this.channel, "dup", options, () =>
      planDuplicate(this.channel, (channel) => inherit(make(channel))),
    ) as Promise<Copy>;
  }

  #splitBy(
    place: "node" | "process",
    call: "splitByNode" | "splitByProcess",
    options: Omit<SplitOptions, "color"> | undefined,
  ): Promise<Communicator> {
    const { endpoint, members } = this.channel;
    const placeOf = (member: number): string => endpoint.roster.members[member]![place];
    return constructCall(this.channel, call, options, () => {
      const colour = members.findIndex((member) => placeOf(member) === placeOf(endpoint.rank));
      return planSplit(colour, checkKey(options), this.runtime.communicators.plain);
    }) as Promise<Communicator>;
  }

  #openWindow<A extends TypedArray>(
    name: "createWindow" | "allocateWindow",
    request: () => PartRequest,
    options: WindowOptions | undefined,
  ): Promise<Window<A>> {
    const { channel, runtime } = this;
    WINDOW_OPTIONS.check(name, options, channel.endpoint);
    const creation = {
      windows: runtime.windows,
      allgather: allgatherValues,
      noLocks: Boolean(options?.noLocks),
      signal: options?.signal,
    };
    return createWindow(channel, name, creation, request, (window) => new Window<A>(runtime, window));
  }
}
