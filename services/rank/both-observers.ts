import type { Observer } from "./ports/observer";

/** Tells both of every call, and of the end. All else, such as the span on messages, is the first one's alone. */
export function bothObservers(
  first: Observer | undefined,
  second: Pick<Observer, "began" | "left">,
): Observer {
  if (first === undefined) return second;
  return {
    began(call) {
      const [a, b] = [first.began(call), second.began(call)];
      if (a === undefined || b === undefined) return a ?? b;
      return {
        get trace() {
          return a.trace;
        },
        sent: (...args) => [a, b].forEach((observation) => observation.sent?.(...args)),
        matched: (...args) => [a, b].forEach((observation) => observation.matched(...args)),
        cleared: (peer) => [a, b].forEach((observation) => observation.cleared?.(peer)),
        delayed: (...args) => [a, b].forEach((observation) => observation.delayed?.(...args)),
        ended: (...args) => [a, b].forEach((observation) => observation.ended(...args)),
      };
    },
    joined: first.joined?.bind(first),
    aroundProgram: first.aroundProgram?.bind(first),
    forClient: first.forClient?.bind(first),
    left: (failure) => [first, second].forEach((observer) => observer.left?.(failure)),
  };
}
