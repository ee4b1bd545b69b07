import type { Observer } from "./ports/observer";

/** Tells both of every call. All else, such as the span context on messages, is the first one's alone. */
export function bothObservers(first: Observer | undefined, second: Pick<Observer, "began">): Observer {
  if (first === undefined) return second;
  return {
    began(call) {
      const [a, b] = [first.began(call), second.began(call)];
      if (a === undefined || b === undefined) return a ?? b;
      return {
        trace: a.trace,
        sent: (...args) => [a, b].forEach((observation) => observation.sent?.(...args)),
        matched: (...args) => [a, b].forEach((observation) => observation.matched(...args)),
        delayed: a.delayed?.bind(a),
        ended: (...args) => [a, b].forEach((observation) => observation.ended(...args)),
      };
    },
    joined: first.joined?.bind(first),
    aroundProgram: first.aroundProgram?.bind(first),
    forClient: first.forClient?.bind(first),
    left: first.left?.bind(first),
  };
}
