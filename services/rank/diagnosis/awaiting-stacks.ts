import type { Operation } from "../messaging/operation";

/** Each look at a stack leaves a promise behind until the call ends, and a call may wait for days. */
export class AwaitingStacks {
  readonly #known = new WeakMap<Operation, Promise<string>>();

  /** The stack of the functions that await the call. */
  of(operation: Operation): Promise<string> {
    if (!operation.request.observed) return Promise.resolve("");
    const stack = this.#known.get(operation) ?? operation.awaitingStack();
    this.#known.set(operation, stack);
    return stack;
  }
}
