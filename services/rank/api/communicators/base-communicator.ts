import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import type { Destination } from "../../datatypes/payloads";
import type { Work } from "../../ports/clock";
import { abortJob, compute } from "../environment";
import { warnOfOptions } from "../known-options";
import { Exchanges } from "../point-to-point/exchanges";
import type {
  Abortable,
  MatchedMessage,
  Peer,
  ProbeOptions,
  Received,
  ReceivedInto,
  RecvOptions,
  SendOptions,
  SendrecvOptions,
  Status,
} from "../point-to-point/message-types";
import { type Completed, Completions, type RequestList, type Tested } from "../requests/completions";
import { type PersistentRequest, startAll } from "../requests/persistent-request";
import type { Group, GroupComparison } from "./group";
import { type CommunicatorState, registerState } from "./state";

/** As for groups, but "ident" is one and the same communicator, and MPI_CONGRUENT is what a `dup` is. */
export type CommunicatorComparison = GroupComparison | "congruent";

/** The calls that are the same on a `Communicator` and on an `Intercommunicator`, in the order of the MPI standard. */
export class BaseCommunicator {
  /** MPI_Comm_rank: this rank's number, from 0. */
  readonly rank: number;
  /** MPI_Comm_size: the number of ranks. */
  readonly size: number;
  readonly #state: CommunicatorState;
  readonly #exchanges: Exchanges;
  readonly #completions: Completions;

  /** @internal */
  constructor(state: CommunicatorState) {
    const { channel, own, peers } = state;
    this.rank = channel.rank - own.start;
    this.size = own.size;
    this.#state = state;
    this.#completions = new Completions(channel);
    this.#exchanges = new Exchanges(channel, peers, this.#completions);
    registerState(this, state);
  }

  // Point-to-point communication

  /** MPI_Send, or MPI_Isend until it is awaited. It may wait for the matching receive. */
  send(data: unknown, options: SendOptions): Promise<void> {
    return this.#exchanges.send("send", "standard", data, options);
  }

  /** MPI_Ssend: completes only once a receive has matched it. */
  ssend(data: unknown, options: SendOptions): Promise<void> {
    return this.#exchanges.send("ssend", "synchronous", data, options);
  }

  /** MPI_Bsend: copies the data and completes at once, or fails with MPI_ERR_BUFFER if the send buffer is full. */
  bsend(data: unknown, options: SendOptions): Promise<void> {
    return this.#exchanges.send("bsend", "buffered", data, options);
  }

  /** MPI_Recv, or MPI_Irecv until it is awaited. With `into`, the data is that array or its filled prefix. */
  recv<Into extends Destination, Source extends Peer = number>(
    options: RecvOptions<Source> & { into: Into },
  ): Promise<ReceivedInto<Into, Source>>;
  recv<T = unknown>(options?: RecvOptions): Promise<Received<T>>;
  recv<T = unknown>(options: RecvOptions<Peer>): Promise<Received<T, Peer>>;
  recv(options?: RecvOptions<Peer>): Promise<Received<unknown, Peer>> {
    return this.#exchanges.recv("recv", options);
  }

  /** MPI_Sendrecv, or MPI_Sendrecv_replace when `into` is the data. */
  sendrecv<Into extends Destination, Source extends Peer = number>(
    data: unknown,
    options: SendrecvOptions<Source> & { into: Into },
  ): Promise<ReceivedInto<Into, Source>>;
  sendrecv<T, Source extends Peer = number>(
    data: T,
    options: SendrecvOptions<Source>,
  ): Promise<Received<T, Source>>;
  sendrecv(data: unknown, options: SendrecvOptions<Peer>): Promise<Received<unknown, Peer>> {
    return this.#exchanges.sendrecv(data, options);
  }

  /**
   * Receives one message after another. None is taken ahead of the loop, so leaving it loses nothing. The null peer
   * sends none, and so its loop ends at once.
   */
  messages<T = unknown>(options?: ProbeOptions): AsyncGenerator<Received<T>, never, undefined>;
  messages<T = unknown>(options: ProbeOptions<Peer>): AsyncGenerator<Received<T>, void, undefined>;
  async *messages<T>(options?: ProbeOptions<Peer>): AsyncGenerator<Received<T>, void, undefined> {
    for (;;) {
      const message = (await this.#exchanges.recv("recv", options)) as Received<T, Peer>;
      if (message.source === null) return;
      yield message;
    }
  }

  // Completion of requests, which are the promises of other calls, on any communicator. `await` is MPI_Wait, and
  // `Promise.all` is MPI_Waitall. A settled promise stays settled, so clear its entry before passing the list again.
  // A request that failed fails the call that finds it.

  /** MPI_Test. A miss gives the event loop a turn, and more as misses add up, so a loop may poll. */
  test<T>(request: Promise<T>): Promise<Tested<T>>;
  test<T>(request: Promise<T>, ignored?: unknown): Promise<Tested<T>> {
    return this.#completions.test(request, ignored);
  }

  /** MPI_Waitany: the first request to finish, or undefined for a list with no request. */
  waitany<T>(requests: RequestList<T>, options?: Abortable): Promise<Completed<T> | undefined> {
    return this.#completions.wait("waitany", requests, 1, options, ([first]) => first);
  }

  /** MPI_Testany: the first finished request. The value is undefined for a list with no request. */
  testany<T>(requests: RequestList<T>): Promise<Tested<Completed<T> | undefined>>;
  testany<T>(requests: RequestList<T>, ignored?: unknown): Promise<Tested<Completed<T> | undefined>> {
    return this.#completions.testany(requests, ignored);
  }

  /** MPI_Testall: every result, once all have finished. */
  testall<const List extends RequestList<unknown>>(
    requests: List,
  ): Promise<Tested<{ -readonly [I in keyof List]: Awaited<List[I]> }>>;
  testall(requests: RequestList<unknown>, ignored?: unknown): Promise<Tested<unknown[]>> {
    return this.#completions.testall(requests, ignored);
  }

  /** MPI_Waitsome: waits for one request, and gives all that have finished by then. */
  waitsome<T>(requests: RequestList<T>, options?: Abortable): Promise<Completed<T>[]> {
    return this.#completions.wait("waitsome", requests, Infinity, options, (all) => all);
  }

  /** MPI_Testsome: the finished requests, which may be none. */
  testsome<T>(requests: RequestList<T>): Promise<Completed<T>[]>;
  testsome<T>(requests: RequestList<T>, ignored?: unknown): Promise<Completed<T>[]> {
    return this.#completions.testsome(requests, ignored);
  }

  // Probes

  /** MPI_Probe: waits for a message, and describes it without receiving it. */
  probe<Source extends Peer = number>(options?: ProbeOptions<Source>): Promise<Status<Source>> {
    return this.#exchanges.probe(options) as Promise<Status<Source>>;
  }

  /** MPI_Iprobe: undefined if no message has come. A miss gives the event loop a turn, so a loop may poll. */
  iprobe<Source extends Peer = number>(
    options?: Omit<ProbeOptions<Source>, "signal">,
  ): Promise<Status<Source> | undefined> {
    return this.#exchanges.iprobe(options) as Promise<Status<Source> | undefined>;
  }

  /** MPI_Mprobe: waits for a message and reserves it, so that its size can choose the array to receive into. */
  mprobe<Source extends Peer = number>(options?: ProbeOptions<Source>): Promise<MatchedMessage<Source>> {
    return this.#exchanges.mprobe(options) as Promise<MatchedMessage<Source>>;
  }

  /** MPI_Improbe: as `mprobe`, but undefined if no message has come. */
  improbe<Source extends Peer = number>(
    options?: Omit<ProbeOptions<Source>, "signal">,
  ): Promise<MatchedMessage<Source> | undefined> {
    return this.#exchanges.improbe(options) as Promise<MatchedMessage<Source> | undefined>;
  }

  // Persistent requests

  /** MPI_Send_init. */
  sendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#exchanges.sendInit("send", "standard", data, options);
  }

  /** MPI_Ssend_init. */
  ssendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#exchanges.sendInit("ssend", "synchronous", data, options);
  }

  /** MPI_Bsend_init. */
  bsendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#exchanges.sendInit("bsend", "buffered", data, options);
  }

  /** MPI_Recv_init. */
  recvInit<Into extends Destination, Source extends Peer = number>(
    options: Omit<RecvOptions<Source>, "signal"> & { into: Into },
  ): PersistentRequest<ReceivedInto<Into, Source>>;
  recvInit<T = unknown>(options?: Omit<RecvOptions, "signal">): PersistentRequest<Received<T>>;
  recvInit<T = unknown>(options: Omit<RecvOptions<Peer>, "signal">): PersistentRequest<Received<T, Peer>>;
  recvInit(options?: RecvOptions<Peer>): PersistentRequest<Received<unknown, Peer>> {
    return this.#exchanges.recvInit(options);
  }

  /** MPI_Startall: starts the requests in order, and gives their results. If one is active, none is started. */
  startAll<const List extends readonly PersistentRequest<unknown>[]>(
    requests: List,
    options?: Abortable,
  ): Promise<{ -readonly [I in keyof List]: List[I] extends PersistentRequest<infer T> ? T : never }>;
  startAll(requests: readonly PersistentRequest<unknown>[], options?: Abortable): Promise<unknown[]> {
    return startAll(this.#state.channel, requests, options);
  }

  // Groups and communicators

  /** MPI_Comm_group. */
  get group(): Group {
    return this.#state.groupOn(this.#state.own);
  }

  /** This is the world of a rank that was started with `--join`, and that a running job has taken in with `grow`. */
  get joined(): boolean {
    return this.#state.joined;
  }

  /** MPI_Comm_compare. */
  compare(other: BaseCommunicator): CommunicatorComparison {
    if (other instanceof BaseCommunicator) return this.#state.compare(other.#state);
    throw new MpiError("MPI_ERR_COMM", `cannot compare with ${describeValue(other)}: pass a communicator`);
  }

  /** MPI_Comm_free. It waits for no other rank, and calls that are pending go on to their end. */
  free(): void;
  free(ignored?: unknown): void {
    warnOfOptions("free", ignored, this.#state.channel.endpoint);
    this.#state.free();
  }

  /** `using` frees the communicator, unless it is the world or self. */
  [Symbol.dispose](): void {
    if (!this.#state.permanent) this.free();
  }

  /** So does `await using`, which waits for nothing. */
  [Symbol.asyncDispose](): Promise<void> {
    this[Symbol.dispose]();
    return Promise.resolve();
  }

  /** MPI_Comm_get_name and MPI_Comm_set_name: what this rank's errors, reports and traces call it. */
  get name(): string {
    return this.#state.channel.name;
  }

  set name(name: string) {
    this.#state.rename(name);
  }

  // The environment

  /** MPI_Wtime: seconds since a moment in the past, which differs between ranks. Virtual in a simulation. */
  wtime(): number {
    return this.#state.channel.endpoint.clock.now();
  }

  /** Declares work, as SMPI_SAMPLE_FLOPS does. A simulation lets its time pass; a real job goes on at once. */
  compute(work: Work): Promise<void>;
  compute(work: Work, ignored?: unknown): Promise<void> {
    warnOfOptions("compute", ignored, this.#state.channel.endpoint);
    return compute(this.#state.channel, work);
  }

  /** MPI_Abort: ends the whole job with this exit code, or with 1 if the code would read as success. */
  abort(code = 1): Promise<never> {
    return abortJob(this.#state.runtime, code);
  }
}
