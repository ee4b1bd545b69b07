import type { Payload, Sink } from "../../../lib/payload";
import type { Frame, Signature } from "../ports/frames";
import type { Channel } from "./channel";
import type { Arrival, Inbound } from "./inbound";
import type { Receipt } from "./inflow";
import type { Operation } from "./operation";

/** The frames from one source in one step, and the receives that wait for them. At most one list has entries. */
interface Lane {
  readonly arrivals: Arrival[];
  readonly receipts: Receipt[];
}

function ignore(): void {
  // The call's own promise carries the failure.
}

/**
 * The messages of one collective call, out of reach of the user's wildcards. Between two ranks, messages of
 * one step keep their order, so only flows that run at the same time need steps of their own.
 */
export class CollectiveLink {
  readonly channel: Channel;
  readonly operation: Operation;
  readonly sequence: number;
  /** Sent with every message, and checked against every message that comes. */
  signature: Signature;
  readonly #lanes = new Map<number, Lane>();
  #firstHeard: Signature | undefined;
  #listener: { resolve(signature: Signature): void; reject(reason: unknown): void } | undefined;
  #failure: { reason: unknown } | undefined;

  constructor(channel: Channel, operation: Operation, sequence: number, signature: Signature) {
    this.channel = channel;
    this.operation = operation;
    this.sequence = sequence;
    this.signature = signature;
  }

  /** `peer` is a rank of the channel. The data is lent until the promise settles. */
  send(peer: number, payload: Payload, step = 0): Promise<void> {
    return this.#transfer<undefined>((resolve, reject) => {
      const frame = this.channel.envelope(step, payload, this.operation);
      frame.sequence = this.sequence;
      frame.signature = this.signature;
      this.operation.observe()?.sent?.(this.channel.members[peer]!, frame);
      this.channel.sendQueueTo(peer).send(frame, payload.data, "standard", { resolve, reject });
    });
  }

  receive<T>(peer: number, sink: Sink<T>, step = 0): Promise<T> {
    return this.#transfer<T>((resolve, fail) => {
      const complete = (): void => {
        try {
          resolve(sink.close());
        } catch (error) {
          fail(error);
        }
      };
      const receipt: Receipt = { sink, complete, fail };
      const lane = this.#lane(peer, step);
      const arrival = lane.arrivals.shift();
      if (arrival) arrival.from.deliver(arrival.envelope, receipt);
      else lane.receipts.push(receipt);
    });
  }

  /**
   * Waits for the call's first message from any rank, without taking it, and adopts its signature. This is how
   * a broadcast's receivers learn the root's type, count and algorithm.
   */
  async learnSignature(): Promise<Signature> {
    this.signature =
      this.#firstHeard ??
      (await this.#transfer<Signature>((resolve, reject) => (this.#listener = { resolve, reject })));
    return this.signature;
  }

  /** `envelope` agrees with the signature. */
  onMessage(from: Inbound, envelope: Frame): void {
    this.operation.observe()?.matched(from.peer, envelope.trace, envelope);
    this.#firstHeard ??= envelope.signature;
    this.#listener?.resolve(envelope.signature!);
    const lane = this.#lane(envelope.source, envelope.tag);
    const receipt = lane.receipts.shift();
    if (receipt) return from.deliver(envelope, receipt);
    from.retain(envelope);
    lane.arrivals.push({ from, envelope });
  }

  /** The ranks of the channel that this call waits to hear from. */
  awaitedRanks(): number[] {
    const keys = [...this.#lanes].filter(([, lane]) => lane.receipts.length > 0).map(([key]) => key);
    return [...new Set(keys.map((key) => key % this.channel.size))];
  }

  /** It waits in `learnSignature`. */
  get awaitsFirstMessage(): boolean {
    return this.#listener !== undefined && this.#firstHeard === undefined;
  }

  /** A message that the finished algorithm never asked for. */
  leftover(): Arrival | undefined {
    for (const lane of this.#lanes.values()) if (lane.arrivals.length > 0) return lane.arrivals[0];
    return undefined;
  }

  fail(reason: unknown): void {
    this.#failure ??= { reason };
    this.operation.reject(reason);
    this.#listener?.reject(reason);
    for (const { arrivals, receipts } of this.#lanes.values()) {
      for (const receipt of receipts) receipt.fail(reason);
      for (const { from, envelope } of arrivals) from.abandon(envelope);
    }
    this.#lanes.clear();
  }

  /** An algorithm may hold a transfer while it awaits another, and a failure must not go unhandled then. */
  #transfer<T>(begin: (resolve: (value: T) => void, reject: (reason: unknown) => void) => void): Promise<T> {
    const transfer = this.#failure ? Promise.reject(this.#failure.reason) : new Promise<T>(begin);
    transfer.catch(ignore);
    return transfer;
  }

  #lane(source: number, step: number): Lane {
    const key = step * this.channel.size + source;
    let lane = this.#lanes.get(key);
    if (lane === undefined) this.#lanes.set(key, (lane = { arrivals: [], receipts: [] }));
    return lane;
  }
}
