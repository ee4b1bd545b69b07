import { FIRST_ALLOCATED_CONTEXT } from "../../../lib/protocol";
import type { AllocateContext } from "../../../proto/generated/rankwire/internal/v1/coordinator";

/** One job's context IDs. None is used twice, and a key is forgotten once all of its askers have asked. */
export class ContextAllocator {
  #next = FIRST_ALLOCATED_CONTEXT;
  readonly #open = new Map<string, { readonly context: number; remaining: number }>();

  fresh(): number {
    return this.#next++;
  }

  allocate({ parent, sequence, colour, askers }: AllocateContext): number {
    const key = `${parent}/${sequence}/${colour}`;
    const entry = this.#open.get(key) ?? { context: this.fresh(), remaining: askers };
    if (--entry.remaining > 0) this.#open.set(key, entry);
    else this.#open.delete(key);
    return entry.context;
  }
}
