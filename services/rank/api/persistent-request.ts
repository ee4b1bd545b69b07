import { MpiError } from "../../../lib/errors";
import type { Channel } from "../messaging/channel";
import { Request } from "../messaging/request";
import { WAIT_OPTIONS } from "./known-options";
import type { Abortable } from "./message-types";

/** A send or receive whose arguments are fixed once, and which can be started again after each completion. */
export class PersistentRequest<T> {
  readonly #channel: Channel;
  readonly #begin: (signal: AbortSignal | undefined) => Promise<T>;
  #current: Promise<T> | undefined;

  /** @internal */
  constructor(channel: Channel, begin: (signal: AbortSignal | undefined) => Promise<T>) {
    this.#channel = channel;
    this.#begin = begin;
  }

  /** Whether it has been started and has not completed yet. */
  get active(): boolean {
    return this.#current instanceof Request && !this.#current.settled;
  }

  /** MPI_Start. A send reads its data now. Starting an active request is MPI_ERR_REQUEST. */
  start(options?: Abortable): Promise<T> {
    WAIT_OPTIONS.check("start", options, this.#channel.endpoint);
    if (!this.active) return (this.#current = this.#begin(options?.signal));
    return this.#channel.start("start", undefined, () => {
      throw stillActiveError();
    });
  }
}

/** @internal */
export function stillActiveError(): MpiError {
  return new MpiError(
    "MPI_ERR_REQUEST",
    "the persistent request is still active: await it before starting it again",
  );
}
