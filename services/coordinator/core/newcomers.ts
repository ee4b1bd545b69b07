import { MAX_RANKS } from "../../../lib/protocol";
import type { Applicant } from "./lobby";
import type { After } from "./watch";

const SIGNS_PER_LEASE = 10;

interface NewcomerParts {
  readonly after: After;
  readonly isRunning: (job: string) => boolean;
  readonly refuse: (candidate: Applicant, why: string) => void;
}

/** The ranks that wait for a job to call `grow`. While the job runs, they wait without a limit. */
export class Newcomers {
  readonly #parts: NewcomerParts;
  /** With the function that cancels each one's timer, in the order of their coming. */
  readonly #waiting = new Map<Applicant, () => void>();

  constructor(parts: NewcomerParts) {
    this.#parts = parts;
  }

  add(candidate: Applicant): void {
    const { job, timeoutSeconds, vigilance } = candidate.join;
    if (this.#waiting.size >= MAX_RANKS)
      return this.#parts.refuse(candidate, `${MAX_RANKS} ranks wait to join already, which is the limit`);
    const stepSeconds = Math.min((vigilance?.leaseSeconds ?? Infinity) / SIGNS_PER_LEASE, timeoutSeconds);
    const wait = (joblessSeconds: number): void => {
      if (joblessSeconds >= timeoutSeconds) {
        this.remove(candidate);
        const why = `no job "${job}" has run within ${timeoutSeconds} s, so there is none to join: start it, or correct --job`;
        return this.#parts.refuse(candidate, why);
      }
      candidate.attendee.send({ $case: "rollCall", value: { epoch: 0, number: 0, forget: [] } });
      const next = (): void => wait(this.#parts.isRunning(job) ? 0 : joblessSeconds + stepSeconds);
      this.#waiting.set(candidate, this.#parts.after(stepSeconds, next));
    };
    wait(0);
  }

  remove(candidate: Applicant): void {
    this.#waiting.get(candidate)?.();
    this.#waiting.delete(candidate);
  }

  of(job: string): Applicant[] {
    return [...this.#waiting.keys()].filter(({ join }) => join.job === job);
  }

  take(job: string, most = Infinity): Applicant[] {
    const taken = this.of(job).slice(0, most);
    for (const candidate of taken) this.remove(candidate);
    return taken;
  }
}
