import { BufferPool } from "../../../lib/buffer-pool";
import { MpiError } from "../../../lib/errors";
import { foundingSize } from "../../../lib/roster";
import type { Settings } from "../../../lib/settings";
import type { Clock } from "../ports/clock";
import type { ControlLine, Roster } from "../ports/control";
import { type Frame, FrameKind } from "../ports/frames";
import type { Observer } from "../ports/observer";
import type { Departure, FrameLanding, Transport } from "../ports/transport";
import { failMember } from "./peer-failure";
import { Channel } from "./channel";
import { CoordinatorClient } from "./coordinator-client";
import { Account, Budget } from "./credit";
import { Inbound } from "./inbound";
import { Loopback } from "./loopback";
import type { Mailbox } from "./mailbox";
import { type DroppedMessages, Mailboxes } from "./mailboxes";
import { Operations } from "./operations";
import { SendQueue } from "./send-queue";
import type { Wire } from "./wire";

/** Enough for an eager message from each of a few peers that run slightly ahead. */
const SPARE_BYTES = 8 * 2 ** 20;

export interface EndpointParts {
  readonly roster: Roster;
  readonly settings: Settings;
  readonly transport: Transport;
  readonly control: ControlLine;
  readonly clock: Clock;
  readonly observer?: Observer | undefined;
  /** Shows the user one line that is no error. */
  readonly warn: (message: string, kind?: "warning" | "note") => void;
}

/** By peer, modulo 2^32. Equal counts at both ends prove that no frame is on its way. */
export interface FrameCounts {
  readonly sent: Uint32Array;
  readonly received: Uint32Array;
}

/** One rank's messaging: it routes each frame to the link or the context that it belongs to. */
export class Endpoint implements Wire {
  /** In the world. */
  readonly rank: number;
  readonly roster: Roster;
  readonly settings: Settings;
  readonly clock: Clock;
  readonly warn: (message: string, kind?: "warning" | "note") => void;
  readonly operations: Operations;
  readonly coordinator: CoordinatorClient;
  readonly buffersCollectives: boolean;
  readonly sharesMemory: boolean;
  /** The channels that are not freed, by context. */
  readonly channels = new Map<number, Channel>();
  readonly spareBuffers = new BufferPool(SPARE_BYTES);
  bufferedBytes = 0;
  /** Misses in a row, which set the back-off. */
  readonly misses = { test: 0, iprobe: 0 };
  /** Kept only for a rank that the coordinator polls. */
  frames: FrameCounts | undefined = undefined;
  /** The world ranks that a fault-tolerant job goes on without, in the order of their deaths. */
  readonly failedPeers = new Map<number, MpiError>();

  readonly #transport: Transport;
  readonly #budget: Budget;
  readonly #loopback = new Loopback((frame) => this.onFrame(this.rank, frame));
  readonly #sendQueues = new Map<number, SendQueue>();
  readonly #inbounds = new Map<number, Inbound>();
  readonly #backlogged = new Map<number, Inbound>();
  readonly #mailboxes = new Mailboxes(this.#backlogged);
  #failure: MpiError | undefined;

  constructor({ roster, settings, transport, control, clock, observer, warn }: EndpointParts) {
    this.rank = roster.rank;
    this.roster = roster;
    this.settings = settings;
    this.clock = clock;
    this.warn = warn;
    this.operations = new Operations(clock, settings.maxPendingCalls, observer);
    this.coordinator = new CoordinatorClient(control);
    this.#budget = new Budget(
      this,
      settings.receiveBudgetBytes,
      Math.max(foundingSize(roster), roster.rank + 1),
    );
    this.buffersCollectives = transport.buffersCollectives === true;
    this.sharesMemory = transport.sharesMemory === true;
    this.#transport = transport;
  }

  /** `members` are world ranks, and this rank is `members[rank]`. */
  openChannel(context: number, name: string, members: readonly number[], rank: number): Channel {
    if (this.channels.size >= this.settings.maxCommunicators) {
      throw new MpiError(
        "MPI_ERR_NO_MEM",
        `this rank holds ${this.channels.size} communicators: free some, or raise RANKWIRE_MAX_COMMUNICATORS`,
      );
    }
    const channel = new Channel(this, this.#mailboxes.of(context), context, name, members, rank);
    this.channels.set(context, channel);
    for (const [peer, error] of this.failedPeers)
      if (members.includes(peer)) failMember(channel, peer, error);
    return channel;
  }

  /** Forgets a channel that has no calls pending. Unless that `isFinal`, its context may be opened again. */
  closeChannel({ id }: Channel, isFinal = false): void {
    this.channels.delete(id);
    this.#mailboxes.close(id, isFinal);
  }

  mailboxes(): ReadonlyMap<number, Mailbox> {
    return this.#mailboxes.byContext;
  }

  /** Of the messages that were dropped because their communicator was freed. */
  dropped(): Iterable<DroppedMessages> {
    return this.#mailboxes.dropped.values();
  }

  sendQueues(): ReadonlyMap<number, SendQueue> {
    return this.#sendQueues;
  }

  sendQueue(peer: number): SendQueue {
    let sendQueue = this.#sendQueues.get(peer);
    if (sendQueue === undefined) {
      sendQueue = new SendQueue(
        this,
        peer,
        this.#budget.shareWith(peer),
        this.#transport.isInProcess?.(peer) ?? false,
      );
      this.#sendQueues.set(peer, sendQueue);
    }
    return sendQueue;
  }

  transmit(peer: number, frame: Frame, departure?: Departure): void {
    if (this.frames) this.frames.sent[peer]!++;
    if (peer === this.rank) this.#loopback.send(frame, departure);
    else this.#transport.send(peer, frame, departure);
  }

  recall(peer: number, frame: Frame): void {
    this.#transport.recall?.(peer, frame);
  }

  forgetRoom(peer: number): void {
    this.#transport.forgetRoom?.(peer);
  }

  countArrival(peer: number): void {
    if (this.frames) this.frames.received[peer]!++;
  }

  onFrame(peer: number, frame: Frame): FrameLanding | undefined {
    if (this.#failure || (this.failedPeers.size > 0 && this.failedPeers.has(peer))) return undefined;
    const from = this.#inbound(peer);
    const { isPartial } = frame;
    if (!isPartial) this.countArrival(peer);
    this.#route(from, frame);
    return isPartial ? from : undefined;
  }

  /** Fails every pending and later call of one context, on this rank. */
  failContext(context: number, error: MpiError): void {
    if (!this.#mailboxes.revoke(context, error)) return;
    for (const { id } of this.channels.get(context)?.dependants ?? []) this.failContext(id, error);
    this.failTransfers(error, (envelope) => envelope.context === context);
    for (const operation of this.operations.pending())
      if (operation.scope.id === context && !operation.survivesRevoke) operation.reject(error);
  }

  /** Fails every pending and later call, for good. */
  fail(error: MpiError): void {
    if (this.#failure) return;
    this.#failure = error;
    for (const mailbox of this.mailboxes().values()) mailbox.fail(error);
    this.failTransfers(error);
    this.coordinator.fail(error);
    this.operations.close(error);
  }

  /** Nothing more goes to this peer or comes from it. */
  failLinksTo(peer: number, error: MpiError): void {
    this.#backlogged.delete(peer);
    for (const link of [this.sendQueue(peer), this.#inbound(peer)]) {
      link.loss = error;
      link.fail(error);
    }
  }

  failTransfers(error: MpiError, concerned?: (envelope: Frame) => boolean): void {
    for (const link of [...this.#sendQueues.values(), ...this.#inbounds.values()])
      link.fail(error, concerned);
  }

  #route(from: Inbound, frame: Frame): void {
    switch (frame.kind) {
      case FrameKind.Eager:
      case FrameKind.Rts:
      case FrameKind.Proposal:
        return this.#mailboxes.onMessage(from, frame);
      case FrameKind.Data:
        return from.onData(frame);
      case FrameKind.CreditRequest:
        return this.#budget.onRequest(from.account, frame.byteLength);
      case FrameKind.Repayment:
        return this.#budget.onRepayment(from.account, frame.byteLength);
      case FrameKind.BacklogBegan:
        this.#backlogged.set(from.peer, from);
        for (const { matcher } of this.mailboxes().values()) matcher.onBacklogBegan(from);
        return;
      case FrameKind.BacklogEnded:
        this.#backlogged.delete(from.peer);
        for (const { matcher } of this.mailboxes().values()) matcher.onBacklogEnded(from);
        return;
      default:
        this.sendQueue(from.peer).onFrame(frame);
    }
  }

  #inbound(peer: number): Inbound {
    let inbound = this.#inbounds.get(peer);
    if (inbound === undefined) {
      inbound = new Inbound(this, peer, new Account(this.#budget, peer));
      this.#inbounds.set(peer, inbound);
    }
    return inbound;
  }
}
