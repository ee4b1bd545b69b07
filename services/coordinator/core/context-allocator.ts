import { CONTEXTS_PER_EPOCH, FIRST_ALLOCATED_CONTEXT } from "../../../lib/protocol";
import type { AllocateContext } from "../../../proto/generated/rankwire/internal/v1/coordinator";

/** One job's context IDs. None is used twice, and a key is forgotten once all of its askers have asked. */
export class ContextAllocator {
  #next: number;
  /** `asked` has the request ID of each rank that has asked. */
  readonly #open = new Map<string, { readonly context: number; readonly asked: Map<number, number> }>();
  readonly #onDecided: (requestIds: ReadonlyMap<number, number>) => void;

  /** Each epoch has IDs of its own, as the ranks that are left may not know all that earlier ones gave out. */
  constructor(epoch: number, onDecided: (requestIds: ReadonlyMap<number, number>) => void) {
    this.#next = FIRST_ALLOCATED_CONTEXT + epoch * CONTEXTS_PER_EPOCH;
    this.#onDecided = onDecided;
  }

  fresh(): number {
    return this.#next++;
  }

  /** `recalled` is what an earlier coordinator has answered to this request. */
  allocate(rank: number, request: AllocateContext, recalled?: number): number {
    const { requestId, parent, sequence, colour, askers } = request;
    const key = `${parent}/${sequence}/${colour}`;
    const entry = this.#open.get(key) ?? {
      context: recalled ?? this.fresh(),
      asked: new Map<number, number>(),
    };
    if (entry.asked.set(rank, requestId).size < askers) this.#open.set(key, entry);
    else {
      this.#open.delete(key);
      this.#onDecided(entry.asked);
    }
    return entry.context;
  }
}
