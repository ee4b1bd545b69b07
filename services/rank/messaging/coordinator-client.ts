import { type MpiError, toFailure } from "../../../lib/errors";
import type { Agree, Agreed } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlLine, ControlRequest } from "../ports/control";

/** Names a new context. All ranks that ask with one key get the same ID. */
interface ContextKey {
  readonly parent: number;
  readonly sequence: number;
  readonly colour: number;
  /** How many ranks ask with this key. */
  readonly askers: number;
}

/** What messaging asks of the coordinator. */
export class CoordinatorClient {
  readonly #line: ControlLine;
  readonly #awaited = new Map<number, { resolve(answer: never): void; reject(error: MpiError): void }>();
  #lastRequestId = 0;
  readonly #recruiters = new Set<() => void>();

  constructor(line: ControlLine) {
    this.#line = line;
  }

  allocateContext(key: ContextKey): Promise<number> {
    return this.#ask((requestId) => ({ $case: "allocateContext", value: { requestId, ...key } }));
  }

  agree(question: Omit<Agree, "requestId">): Promise<Agreed> {
    return this.#ask((requestId) => ({ $case: "agree", value: { requestId, ...question } }));
  }

  /** Calls `listener` at each poll that finds ranks waiting to join the job, until the result is called. */
  whileNewcomersWait(listener: () => void): () => void {
    this.#recruiters.add(listener);
    return () => this.#recruiters.delete(listener);
  }

  onNewcomersWaiting(): void {
    for (const listener of this.#recruiters) listener();
  }

  onAnswer(requestId: number, answer: number | Agreed): void {
    this.#awaited.get(requestId)?.resolve(answer as never);
    this.#awaited.delete(requestId);
  }

  revoke(context: number, members: readonly number[], cause: MpiError): void {
    this.#line.send({ $case: "revoke", value: { context, members: [...members], cause: toFailure(cause) } });
  }

  /** Has a fault-tolerant job go on without a rank. */
  expel(rank: number, cause: MpiError): void {
    this.#line.send({ $case: "peerLost", value: { rank, cause: toFailure(cause) } });
  }

  fail(error: MpiError): void {
    for (const request of this.#awaited.values()) request.reject(error);
    this.#awaited.clear();
  }

  #ask<T>(requestOf: (requestId: number) => ControlRequest): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#awaited.set(++this.#lastRequestId, { resolve, reject });
      this.#line.send(requestOf(this.#lastRequestId));
    });
  }
}
