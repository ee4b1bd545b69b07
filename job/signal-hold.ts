import type { Operation } from "../services/rank/messaging/operation";
import type { Session } from "../services/rank/session";

const LOOK_MS = 50;

/**
 * For when the event loop has run dry, as it can in a job of one rank. The timer of `AbortSignal.timeout` does
 * not keep a process alive, so this does, while any call has a signal. False if none has.
 */
export function holdForSignals({ endpoint, messaging }: Session, warningSeconds: number): boolean {
  const guarded = (): Operation | undefined =>
    messaging.operations.pending().find(({ signal }) => signal?.aborted === false);
  if (guarded() === undefined) return false;
  const startSeconds = endpoint.clock.now();
  let dueSeconds = warningSeconds || Infinity;
  const timer = setInterval(() => {
    const call = guarded();
    if (call === undefined) return clearInterval(timer);
    if (endpoint.clock.now() - startSeconds < dueSeconds) return;
    endpoint.warn(
      `${call.name} on ${call.scope.name} has waited ${dueSeconds} s, with no other rank to end it`,
    );
    dueSeconds *= 2;
  }, LOOK_MS);
  return true;
}
