import type { Session } from "../services/rank/session";

const CHECK_MS = 1500;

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
  const timer = setInterval(() => void check(), CHECK_MS).unref();
}
