import { programLineIn } from "../../../lib/program-line";
import type { Operation } from "../messaging/operation";

/** Each look at a stack leaves a promise behind until the call ends, and a call may wait for days. */
export class CallSites {
  readonly #known = new WeakMap<Operation, Promise<string>>();

  of(operation: Operation): Promise<string> {
    if (!operation.request.observed) return Promise.resolve("");
    const site = this.#known.get(operation) ?? operation.awaitingStack().then(programLineIn);
    this.#known.set(operation, site);
    return site;
  }
}
