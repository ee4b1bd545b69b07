import { type Destination, sinkFor } from "../../datatypes/payloads";
import type { Channel } from "../../messaging/channel";
import type { SendMode } from "../../messaging/send";
import { checkTag } from "../arguments";
import { Exchanges, type Side } from "../point-to-point/exchanges";
import { SEND_INIT_OPTIONS } from "../known-options";
import { Membership } from "./state";
import type {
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
import { PersistentRequest } from "../requests/persistent-request";
import type { Runtime } from "../runtime";

/** A communicator's point-to-point calls. */
export class Messenger extends Membership {
  readonly #exchanges: Exchanges;

  /** @internal `own` is the group that this rank is in, and `peers` the one that it sends to. */
  constructor(
    runtime: Runtime,
    channel: Channel,
    own: Side = { start: 0, size: channel.size },
    peers: Side = own,
  ) {
    super(runtime, channel, own, peers);
    this.#exchanges = new Exchanges(channel, peers);
  }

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

  /** MPI_Probe: waits for a message, and describes it without receiving it. */
  probe<Source extends Peer = number>(options?: ProbeOptions<Source>): Promise<Status<Source>> {
    return this.#exchanges.probe(options) as Promise<Status<Source>>;
  }

  /** MPI_Iprobe: undefined if no message has come. A miss gives the event loop a turn, so a loop may poll. */
  iprobe<Source extends Peer = number>(
    options?: Omit<ProbeOptions<Source>, "signal">,
  ): Promise<Status<Source> | undefined> {
    const attempt = (): Promise<Status<Source>> | undefined => {
      const status = this.#exchanges.peek("iprobe", options);
      return status && Promise.resolve(status as Status<Source>);
    };
    return this.runtime.completions.poll<Status<Source> | undefined>(
      this.channel,
      "iprobe",
      "iprobe",
      attempt,
      undefined,
    );
  }

  /** MPI_Mprobe: waits for a message and reserves it, so that its size can choose the array to receive into. */
  mprobe<Source extends Peer = number>(options?: ProbeOptions<Source>): Promise<MatchedMessage<Source>> {
    return this.#exchanges.mprobe(options) as Promise<MatchedMessage<Source>>;
  }

  /** MPI_Improbe: as `mprobe`, but undefined if no message has come. */
  improbe<Source extends Peer = number>(
    options?: Omit<ProbeOptions<Source>, "signal">,
  ): Promise<MatchedMessage<Source> | undefined> {
    const attempt = (): Promise<MatchedMessage<Source>> | undefined => {
      const status = this.#exchanges.peek("improbe", options);
      return status && this.mprobe({ source: status.source as Source, tag: status.tag });
    };
    return this.runtime.completions.poll<MatchedMessage<Source> | undefined>(
      this.channel,
      "improbe",
      "iprobe",
      attempt,
      undefined,
    );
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

  /** MPI_Send_init. */
  sendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#persistentSend("send", "standard", data, options);
  }

  /** MPI_Ssend_init. */
  ssendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#persistentSend("ssend", "synchronous", data, options);
  }

  /** MPI_Bsend_init. */
  bsendInit(data: unknown, options: Omit<SendOptions, "signal">): PersistentRequest<void> {
    return this.#persistentSend("bsend", "buffered", data, options);
  }

  /** MPI_Recv_init. */
  recvInit<Into extends Destination, Source extends Peer = number>(
    options: Omit<RecvOptions<Source>, "signal"> & { into: Into },
  ): PersistentRequest<ReceivedInto<Into, Source>>;
  recvInit<T = unknown>(options?: Omit<RecvOptions, "signal">): PersistentRequest<Received<T>>;
  recvInit<T = unknown>(options: Omit<RecvOptions<Peer>, "signal">): PersistentRequest<Received<T, Peer>>;
  recvInit(options?: RecvOptions<Peer>): PersistentRequest<Received<unknown, Peer>> {
    this.#exchanges.checkPattern(options);
    const fixed = { source: options?.source, tag: options?.tag, into: options?.into };
    sinkFor(fixed.into);
    return new PersistentRequest(this.channel, (signal) =>
      this.#exchanges.recv("start recv", { ...fixed, signal }),
    );
  }

  #persistentSend(
    call: string,
    mode: SendMode,
    data: unknown,
    options: Partial<SendOptions> | undefined,
  ): PersistentRequest<void> {
    SEND_INIT_OPTIONS.check(`${call}Init`, options, this.channel.endpoint);
    const fixed = { dest: this.#exchanges.checkDest(options?.dest), tag: checkTag(options?.tag ?? 0) };
    const name = `start ${call}`;
    return new PersistentRequest(this.channel, (signal) =>
      this.#exchanges.send(name, mode, data, { ...fixed, signal }),
    );
  }
}
