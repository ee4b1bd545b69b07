// The two halves of a point-to-point call. `peer` is a rank of the channel.
import type { Payload, Sink } from "../../../lib/payload";
import { ANY, type Frame } from "../ports/frames";
import type { Channel } from "./channel";
import type { Inbound } from "./inbound";
import type { Receipt } from "./inflow";
import type { Posted } from "./matcher";
import type { Operation } from "./operation";
import type { SendMode, SendOutcome } from "./send";

/** Does what an aborted signal asks. */
export type Abort = (reason: unknown) => void;

export function postSend(
  channel: Channel,
  operation: Operation,
  peer: number,
  tag: number,
  payload: Payload,
  mode: SendMode,
  outcome: SendOutcome,
): Abort | undefined {
  operation.byteLength = payload.data.byteLength;
  const sendQueue = channel.sendQueueTo(peer);
  const envelope = channel.envelope(tag, payload, operation);
  operation.observe()?.sent?.(channel.members[peer]!, envelope);
  const isAbortable = operation.signal !== undefined;
  const message = sendQueue.send(envelope, payload.data, mode, outcome, isAbortable);
  if (!isAbortable) return undefined;
  return (reason) => {
    if (sendQueue.withdraw(message, reason) || message.detach()) return;
    // The receiver holds an RTS, and may answer it at any moment.
    message.fail(reason);
    channel.revokeFor(`aborted ${operation.name}`, reason);
  };
}

/** Waits in a channel's matcher for a message of one pattern. */
export abstract class PostedCall implements Posted {
  readonly peer: number;
  readonly tag: number;
  order = 0;
  queue: Posted["queue"] = undefined;
  place: Posted["place"] = undefined;
  protected readonly channel: Channel;
  readonly operation: Operation;

  constructor(channel: Channel, operation: Operation, peer: number, tag: number) {
    this.channel = channel;
    this.operation = operation;
    this.peer = peer === ANY ? ANY : channel.members[peer]!;
    this.tag = tag;
  }

  abstract match(from: Inbound, envelope: Frame): void;
  abstract fail(reason: unknown): void;

  /** Once matched it goes on to its end, so that no message is lost. */
  abort(reason: unknown): void {
    if (this.channel.mailbox.matcher.withdraw(this)) this.fail(reason);
  }
}

export interface ReceiveOutcome {
  received(data: unknown, envelope: Frame): void;
  reject(reason: unknown): void;
}

export class Receive extends PostedCall implements Receipt {
  readonly sink: Sink<unknown>;
  readonly #outcome: ReceiveOutcome;

  constructor(
    channel: Channel,
    operation: Operation,
    peer: number,
    tag: number,
    sink: Sink<unknown>,
    outcome: ReceiveOutcome,
  ) {
    super(channel, operation, peer, tag);
    this.sink = sink;
    this.#outcome = outcome;
  }

  match(from: Inbound, envelope: Frame): void {
    this.operation.byteLength ??= envelope.byteLength;
    this.operation.observe()?.matched(from.peer, envelope.trace, envelope);
    from.deliver(envelope, this);
  }

  complete(envelope: Frame): void {
    let data: unknown;
    try {
      data = this.sink.close();
    } catch (error) {
      return this.fail(error);
    }
    this.#outcome.received(data, envelope);
  }

  fail(reason: unknown): void {
    this.#outcome.reject(reason);
  }
}

/** Gives the operation's result from the envelope, without moving the data. */
export class Probe<T> extends PostedCall {
  readonly #describe: (from: Inbound, envelope: Frame) => T;

  constructor(
    channel: Channel,
    operation: Operation<T>,
    peer: number,
    tag: number,
    describe: (from: Inbound, envelope: Frame) => T,
  ) {
    super(channel, operation, peer, tag);
    this.#describe = describe;
  }

  match(from: Inbound, envelope: Frame): void {
    this.operation.observe()?.matched(from.peer, envelope.trace);
    this.operation.resolve(this.#describe(from, envelope));
  }

  fail(reason: unknown): void {
    this.operation.reject(reason);
  }
}
