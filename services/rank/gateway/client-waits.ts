const MAX_SITE_LENGTH = 300;

interface ReportedWait {
  readonly site: string;
  readonly mayWake: boolean;
}

/** Whether a rank's client waits. An unfinished call does not tell, as the client may have other threads. */
export class ClientWaits {
  /** The client has exited without calling Finalize. */
  hasLeft = false;
  #blockingCalls = 0;
  #timedCalls = 0;
  #reportsWaits = false;
  /** It holds until the next call or answer. */
  #wait: ReportedWait | undefined;

  get activity(): "blocked" | "running" | "unknown" {
    if (this.hasLeft) return "blocked";
    if (this.#timedCalls > 0) return "running";
    if (this.#blockingCalls > 0) return "blocked";
    if (this.#wait) return this.#wait.mayWake ? "unknown" : "blocked";
    return this.#reportsWaits ? "running" : "unknown";
  }

  get site(): string {
    return this.#wait?.site.slice(0, MAX_SITE_LENGTH) ?? "";
  }

  /** Counts a call until the function that it returns is called, once. A timed call ends without any other rank. */
  noteCall(isBlocking: boolean, isTimed: boolean): () => void {
    const count = (step: number): void => {
      this.#wait = undefined;
      if (isBlocking) this.#blockingCalls += step;
      if (isTimed) this.#timedCalls += step;
    };
    count(1);
    return () => count(-1);
  }

  /** A session's Waiting. Without a wait, the client is not known to wait now. */
  noteReport(wait: ReportedWait | undefined): void {
    this.#reportsWaits = true;
    this.#wait = wait;
  }
}
