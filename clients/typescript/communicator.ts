import { type TypedArray, type TypedArrayConstructor } from "../../lib/element-types";
import type { BuiltinOp } from "../../lib/reduce/operator-names";
import type { RecvRequest } from "../../proto/generated/rankwire/v1/point_to_point";
import { readElementType, wireTypeNamed } from "../../services/rank/gateway/arrays";
import type { CallName } from "../../services/rank/gateway/calls/call";
import {
  type Answered,
  Caller,
  type CallOptions,
  type Fields,
  nothing,
  one,
  optional,
  wireOp,
} from "./caller";
import { RemoteWindow } from "./window";

/** Options of every collective. */
export interface CollectiveOptions extends CallOptions {
  /** Names the round. Ranks whose labels differ get MPI_ERR_NOT_SAME. */
  label?: string | undefined;
  /** The same on all ranks. The default is the automatic choice. */
  algorithm?: string | undefined;
}

type Rooted = CollectiveOptions & { root: number };
interface Counted {
  counts?: readonly number[] | undefined;
}

interface Pattern extends CallOptions {
  source?: number | undefined;
  tag?: number | undefined;
}
/** Without a message by then, the result is undefined. With 0, the call only looks. */
type Timed = Pattern & { timeoutSeconds: number };

interface Received<T> {
  data: T;
  source: number;
  tag: number;
}

interface Status {
  source: number;
  tag: number;
  /** Such as "Float64Array", or "plain value". */
  type: string;
  count: number;
}

/** The blocks one after another, and the length of each. */
interface Joined<A> {
  data: A;
  counts: number[];
}

/** A reduction gives any number for one number, and likewise for bigints and booleans. */
type Widened<T> = T extends number ? number : T extends bigint ? bigint : T extends boolean ? boolean : T;

const PATTERN = ["source", "tag", "timeoutSeconds"];

function patternOf({ source, tag, timeoutSeconds }: Partial<Timed> = {}): Omit<RecvRequest, "options"> {
  return {
    sourceFilter: optional("source", source),
    tagFilter: optional("tag", tag),
    patience: optional("timeoutSeconds", timeoutSeconds),
  };
}

function received<T>({ response, read }: Answered<"recv" | "sendrecv">): Received<T> {
  return { data: read.optional(response.data) as T, source: response.source, tag: response.tag };
}

function blocks<T>({ response, read }: Answered<"gather" | "allgather" | "alltoall" | "alltoallw">): T[] {
  return read.each(response.blocks) as T[];
}

function joined<A>({ response, read }: Answered<"gatherv" | "allgatherv" | "alltoallv">): Joined<A> {
  return { data: read.optional(response.data) as A, counts: response.counts };
}

/** A communicator of a served rank. Its methods are those of a program's, as far as the gRPC API has them. */
export class RemoteCommunicator {
  readonly rank: number;
  readonly size: number;
  /** @internal */
  protected readonly caller: Caller;

  /** @internal */
  constructor(caller: Caller, { rank, size }: { rank: number; size: number }) {
    this.caller = caller;
    this.rank = rank;
    this.size = size;
  }

  /** MPI_Send, or with `synchronous` MPI_Ssend. */
  send(
    data: unknown,
    options: CallOptions & { dest: number; tag?: number; synchronous?: boolean },
  ): Promise<void> {
    const fields: Fields<"send"> = (write) => {
      const { dest, tag = 0, synchronous = false } = options;
      return { data: write(data), dest, tag, synchronous };
    };
    return nothing(this.caller.call("send", options, ["dest", "tag", "synchronous"], fields));
  }

  /** MPI_Recv. The default is any source and any tag. */
  recv<T = unknown>(options: Timed): Promise<Received<T> | undefined>;
  recv<T = unknown>(options?: Pattern): Promise<Received<T>>;
  async recv<T>(options?: Partial<Timed>): Promise<Received<T> | undefined> {
    const answered = await this.caller.call("recv", options, PATTERN, () => patternOf(options));
    return answered.response.timedOut ? undefined : received(answered);
  }

  /** MPI_Sendrecv. */
  async sendrecv<T = unknown>(
    data: unknown,
    options: CallOptions & { dest: number; sendTag?: number; source?: number; recvTag?: number },
  ): Promise<Received<T>> {
    const fields: Fields<"sendrecv"> = (write) => {
      const { dest, sendTag = 0, source, recvTag } = options;
      const filters = { sourceFilter: optional("source", source), tagFilter: optional("recvTag", recvTag) };
      return { data: write(data), dest, sendTag, ...filters };
    };
    return received(
      await this.caller.call("sendrecv", options, ["dest", "sendTag", "source", "recvTag"], fields),
    );
  }

  /** MPI_Probe. */
  probe(options: Timed): Promise<Status | undefined>;
  probe(options?: Pattern): Promise<Status>;
  async probe(options?: Partial<Timed>): Promise<Status | undefined> {
    const { response } = await this.caller.call("probe", options, PATTERN, () => patternOf(options));
    const { source, tag, type, count, timedOut } = response;
    return timedOut
      ? undefined
      : { source, tag, type: type ? readElementType(type).name : "plain value", count };
  }

  /** MPI_Barrier. */
  barrier(options?: CollectiveOptions): Promise<void> {
    return nothing(this.#collective("barrier", options, [], () => ({})));
  }

  /** MPI_Bcast. Only the root's `data` counts. */
  async bcast<T>(data: T | undefined, options: Rooted): Promise<T> {
    const isRoot = (): boolean => options.root === this.rank;
    const fields: Fields<"bcast"> = (write) => ({
      data: isRoot() ? write(data) : undefined,
      root: options.root,
      noEcho: true,
    });
    const arrived = await one<T>(this.#collective("bcast", options, ["root"], fields));
    return isRoot() ? (data as T) : arrived;
  }

  /** MPI_Reduce. Only the root gets a result. */
  reduce<T>(data: T, op: BuiltinOp, options: Rooted): Promise<Widened<T> | undefined> {
    const fields: Fields<"reduce"> = (write) => ({ data: write(data), op: wireOp(op), root: options.root });
    return one(this.#collective("reduce", options, ["root"], fields));
  }

  /** MPI_Allreduce. */
  allreduce<T>(data: T, op: BuiltinOp, options?: CollectiveOptions): Promise<Widened<T>> {
    return this.#unrooted("allreduce", data, op, options);
  }

  /** MPI_Scan. */
  scan<T>(data: T, op: BuiltinOp, options?: CollectiveOptions): Promise<Widened<T>> {
    return this.#unrooted("scan", data, op, options);
  }

  /** MPI_Exscan. Rank 0 gets no result. */
  exscan<T>(data: T, op: BuiltinOp, options?: CollectiveOptions): Promise<Widened<T> | undefined> {
    return this.#unrooted("exscan", data, op, options);
  }

  /** MPI_Reduce_scatter. The default is equal blocks. */
  reduceScatter<A extends TypedArray>(
    data: A,
    op: BuiltinOp,
    options?: CollectiveOptions & Counted,
  ): Promise<A> {
    const counts = [...(options?.counts ?? [])];
    return one(
      this.#collective("reduceScatter", options, ["counts"], (write) => ({
        data: write(data),
        op: wireOp(op),
        counts,
      })),
    );
  }

  /** MPI_Gather. Only the root gets a result. */
  async gather<T>(data: T, options: Rooted): Promise<T[] | undefined> {
    const answered = await this.#collective("gather", options, ["root"], (write) => ({
      data: write(data),
      root: options.root,
    }));
    return options.root === this.rank ? blocks(answered) : undefined;
  }

  /** MPI_Allgather. */
  async allgather<T>(data: T, options?: CollectiveOptions): Promise<T[]> {
    return blocks(await this.#collective("allgather", options, [], (write) => ({ data: write(data) })));
  }

  /** MPI_Scatter. The root gives one block for each rank. */
  scatter<T>(data: readonly T[] | undefined, options: Rooted): Promise<T> {
    return one(
      this.#collective("scatter", options, ["root"], (write) => ({
        blocks: Array.from(data ?? [], write),
        root: options.root,
      })),
    );
  }

  /** MPI_Alltoall. */
  async alltoall<T>(data: readonly T[], options?: CollectiveOptions): Promise<T[]> {
    return blocks(
      await this.#collective("alltoall", options, [], (write) => ({ blocks: Array.from(data, write) })),
    );
  }

  /** MPI_Gatherv. Only the root gets a result. */
  async gatherv<A extends TypedArray>(data: A, options: Rooted): Promise<Joined<A> | undefined> {
    const answered = await this.#collective("gatherv", options, ["root"], (write) => ({
      data: write(data),
      root: options.root,
    }));
    return options.root === this.rank ? joined(answered) : undefined;
  }

  /** MPI_Allgatherv. */
  async allgatherv<A extends TypedArray>(data: A, options?: CollectiveOptions): Promise<Joined<A>> {
    return joined(await this.#collective("allgatherv", options, [], (write) => ({ data: write(data) })));
  }

  /** MPI_Scatterv. Only the root's `data` and `counts` count. */
  scatterv<A extends TypedArray>(data: A | undefined, options: Rooted & Counted): Promise<A> {
    const fields: Fields<"scatterv"> = (write) => ({
      data: write(data),
      root: options.root,
      counts: [...(options.counts ?? [])],
    });
    return one(this.#collective("scatterv", options, ["root", "counts"], fields));
  }

  /** MPI_Alltoallv. It exchanges the counts itself. */
  async alltoallv<A extends TypedArray>(data: A, options?: CollectiveOptions & Counted): Promise<Joined<A>> {
    const counts = [...(options?.counts ?? [])];
    return joined(
      await this.#collective("alltoallv", options, ["counts"], (write) => ({ data: write(data), counts })),
    );
  }

  /** MPI_Alltoallw: one array for each rank, whose element types may differ. */
  async alltoallw(data: readonly TypedArray[], options?: CollectiveOptions): Promise<TypedArray[]> {
    return blocks(
      await this.#collective("alltoallw", options, [], (write) => ({ blocks: Array.from(data, write) })),
    );
  }

  /** MPI_Comm_dup. */
  async dup(options?: CallOptions): Promise<RemoteCommunicator> {
    const { response } = await this.caller.call("dup", options, [], () => ({}));
    return new RemoteCommunicator(new Caller(this.caller.session, response.communicator), this);
  }

  /** MPI_Comm_split. A rank without a colour gets no communicator. */
  async split(
    options: CallOptions & { color: number | undefined; key?: number },
  ): Promise<RemoteCommunicator | undefined> {
    const fields = { membership: optional("color", options.color), key: options.key ?? 0 };
    const { response } = await this.caller.call("split", options, ["color", "key"], () => fields);
    if (response.communicator === "") return undefined;
    return new RemoteCommunicator(new Caller(this.caller.session, response.communicator), response);
  }

  /** MPI_Comm_free. */
  free(options?: CallOptions): Promise<void> {
    return nothing(this.caller.call("free", options, [], () => ({})));
  }

  /** MPI_Comm_revoke: fails every pending and later call on the communicator, on all of its ranks. */
  revoke(reason = ""): Promise<void> {
    return nothing(this.caller.call("revoke", undefined, [], () => ({ reason })));
  }

  /** MPI_Win_create. This rank's part starts as `data`, and is read with `get`. */
  async createWindow<A extends TypedArray>(
    data: A,
    options?: CallOptions & { noLocks?: boolean },
  ): Promise<RemoteWindow<A>> {
    const fields: Fields<"createWindow"> = (write) => ({
      data: write(data),
      noLocks: options?.noLocks ?? false,
      privateCopy: false,
    });
    const { response } = await this.caller.call("createWindow", options, ["noLocks"], fields);
    return new RemoteWindow(this.caller, response.window);
  }

  /** MPI_Win_allocate: a window of zeros. */
  async allocateWindow<A extends TypedArray>(
    type: TypedArrayConstructor<A>,
    length: number,
    options?: CallOptions & { noLocks?: boolean },
  ): Promise<RemoteWindow<A>> {
    const fields = { type: wireTypeNamed(type.name), length, noLocks: options?.noLocks ?? false };
    const { response } = await this.caller.call("allocateWindow", options, ["noLocks"], () => fields);
    return new RemoteWindow(this.caller, response.window);
  }

  #collective<Name extends CallName>(
    name: Name,
    options: CollectiveOptions | undefined,
    known: readonly string[],
    fields: Fields<Name>,
  ): Promise<Answered<Name>> {
    return this.caller.call(name, options, [...known, "label", "algorithm"], fields);
  }

  #unrooted<T>(
    name: "allreduce" | "scan" | "exscan",
    data: unknown,
    op: BuiltinOp,
    options?: CollectiveOptions,
  ): Promise<T> {
    return one(this.#collective(name, options, [], (write) => ({ data: write(data), op: wireOp(op) })));
  }
}
