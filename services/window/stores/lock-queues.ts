import { ALL_TARGETS, type LockRequest } from "../core/store";

/**
 * A window's lock requests stand in named queues. A request is granted when no earlier one stands in a
 * queue that it yields to. That equals a first-come queue for each target, and a lock on all targets needs one
 * entry, not one a target.
 */
interface LockQueues {
  readonly joins: readonly string[];
  readonly yieldsTo: readonly string[];
}

export function queuesOf({ target, shared }: Pick<LockRequest, "target" | "shared">): LockQueues {
  if (target === ALL_TARGETS) return { joins: ["all"], yieldsTo: ["exclusive"] };
  if (shared) return { joins: [`any-${target}`], yieldsTo: [`exclusive-${target}`] };
  return { joins: [`any-${target}`, `exclusive-${target}`, "exclusive"], yieldsTo: [`any-${target}`, "all"] };
}

/** Whether locks on these two targets cover some of the same memory. */
export function overlap(target: number, other: number): boolean {
  return target === other || target === ALL_TARGETS || other === ALL_TARGETS;
}
