import { MpiError } from "../../../lib/errors";
import type { Communicator } from "../api/communicator";
import type { Received, Status } from "../api/message-types";

/** The most messages that one communicator keeps for clients that left while they were arriving. */
const MAX_RETURNED_MESSAGES = 1024;

export interface Pattern {
  readonly source: number | undefined;
  readonly tag: number | undefined;
}

/** A message that has been matched. Only a probe's has no data. */
interface Message extends Status {
  readonly order: number;
  readonly data?: Promise<Received>;
}

interface Waiter {
  readonly pattern: Pattern;
  /** False for a probe. */
  readonly takes: boolean;
  found(message: Message): void;
  failed(reason: unknown): void;
}

function fits({ source, tag }: Pattern, message: Message): boolean {
  return (source ?? message.source) === message.source && (tag ?? message.tag) === message.tag;
}

/**
 * A client's receives on one communicator. The library cannot withdraw a receive once it is matched, but a client
 * can leave at any moment: its message then comes back here, and goes to the next receive that fits.
 */
export class Inbox {
  readonly #communicator: Communicator;
  /** In the order of matching. */
  readonly #returned: Message[] = [];
  /** In the order of posting, each with what withdraws it from the library. */
  readonly #waiters = new Map<Waiter, AbortController>();
  #matches = 0;

  constructor(communicator: Communicator) {
    this.#communicator = communicator;
  }

  /** The message is taken only if `alongside`, the other half of a sendrecv, succeeds too. */
  receive(pattern: Pattern, signal: AbortSignal, alongside?: Promise<unknown>): Promise<Received> {
    return new Promise((resolve, reject) => {
      let held: Message | undefined;
      const giveUp = (reason: unknown): void => {
        this.#withdraw(waiter);
        if (held) this.#giveBack(held);
        held = undefined;
        reject(reason);
      };
      const found = (message: Message): void => {
        held = message;
        const finish = (): void => {
          if (held) resolve(message.data!);
          held = undefined;
        };
        const arrived = message.data!.catch(finish);
        Promise.all([arrived, alongside]).then(finish, giveUp);
      };
      const waiter = { pattern, takes: true, found, failed: reject };
      signal.addEventListener("abort", () => giveUp(signal.reason));
      alongside?.catch(giveUp);
      this.#post(waiter);
    });
  }

  probe(pattern: Pattern, signal: AbortSignal): Promise<Status> {
    return new Promise((found, failed) => {
      const waiter = { pattern, takes: false, found, failed };
      signal.addEventListener("abort", () => {
        this.#withdraw(waiter);
        failed(signal.reason as Error);
      });
      this.#post(waiter);
    });
  }

  #post(waiter: Waiter): void {
    const { pattern, takes } = waiter;
    const index = this.#returned.findIndex((message) => fits(pattern, message));
    if (index >= 0) return waiter.found(takes ? this.#returned.splice(index, 1)[0]! : this.#returned[index]!);
    if (takes && this.#returned.length >= MAX_RETURNED_MESSAGES) {
      const detail = `${MAX_RETURNED_MESSAGES} messages are left from cancelled receives: receive those first`;
      throw new MpiError("MPI_ERR_NO_MEM", detail);
    }
    const withdrawal = new AbortController();
    this.#waiters.set(waiter, withdrawal);
    const options = { ...pattern, signal: withdrawal.signal };
    const matching: Promise<Message> = takes
      ? this.#communicator
          .mprobe(options)
          .then((matched) => ({ ...matched, order: this.#matches++, data: observed(matched.recv()) }))
      : this.#communicator.probe(options).then((status) => ({ ...status, order: 0 }));
    matching.then(
      (message) => {
        if (this.#waiters.delete(waiter)) waiter.found(message);
        else if (takes) this.#giveBack(message);
      },
      (reason: unknown) => this.#waiters.delete(waiter) && waiter.failed(reason),
    );
  }

  #withdraw(waiter: Waiter): void {
    this.#waiters.get(waiter)?.abort();
    this.#waiters.delete(waiter);
  }

  #giveBack(message: Message): void {
    for (const waiter of this.#waiters.keys()) {
      if (!fits(waiter.pattern, message)) continue;
      this.#withdraw(waiter);
      waiter.found(message);
      if (waiter.takes) return;
    }
    const earlier = this.#returned.findLastIndex(({ order }) => order < message.order);
    this.#returned.splice(earlier + 1, 0, message);
  }
}

/** No client may ever come for it, and its failure must not then count as one that nobody looked at. */
function observed<T>(request: Promise<T>): Promise<T> {
  request.catch(() => undefined);
  return request;
}
