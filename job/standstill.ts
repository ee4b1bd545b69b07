// What to do about a program that has come to rest before its end.
import type { Failure } from "../lib/errors";
import type { Place, Snapshot } from "../proto/generated/rankwire/internal/v1/diagnosis";
import { placesOf } from "../services/coordinator/core/diagnosis/scene";
import { explainStandstill } from "../services/coordinator/core/diagnosis/verdict";
import type { Operation } from "../services/rank/messaging/operation";
import type { Session } from "../services/rank/session";

const SIGNAL_CHECK_MS = 50;
const IDLE_CHECK_MS = 1500;

/**
 * The report that a real job would end with, for ranks of this thread that have all come to rest: no frame, timer
 * or I/O is left. Leave out the ranks that have failed. Undefined if no call explains it.
 */
export async function diagnoseStandstill(sessions: readonly Session[]): Promise<Failure | undefined> {
  const snapshotAll = (places: readonly Place[]): Promise<Snapshot[]> =>
    Promise.all(sessions.map(({ reporter }) => reporter.snapshot(places)));
  const snapshots = await snapshotAll(placesOf(await snapshotAll([])));
  return explainStandstill(sessions[0]?.roster.members.length ?? 0, snapshots);
}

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
  }, SIGNAL_CHECK_MS);
  return true;
}

/**
 * A rank's connections keep its process alive, so a program that ends without `finalize` would hang in silence.
 * It is only a warning: the rank may be waiting for a signal, which Node does not show.
 */
export function warnWhenIdle(session: Session): void {
  let idleChecks = 0;
  const check = async (): Promise<void> => {
    idleChecks = (await session.isIdle()) ? idleChecks + 1 : 0;
    if (session.phase !== "running" || session.failure) return clearInterval(timer);
    if (idleChecks < 2) return;
    clearInterval(timer);
    session.endpoint.warn(
      "the program has nothing left to do, but stays in the job until it calls finalize()",
    );
  };
  const timer = setInterval(() => void check(), IDLE_CHECK_MS).unref();
}
