import type { JobFailed, Roster } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus } from "../../../proto/generated/rankwire/internal/v1/diagnosis";

const MOST_JOBS = 64;
const MOST_GENERATIONS = 1024;
/** A cause travels in every sign of life. */
export const LONGEST_CAUSE = 4000;

export interface FailedAttempt {
  readonly roster: Pick<Roster, "attempt" | "members">;
  readonly failure: JobFailed;
}

/** Of a job whose ranks cannot be asked what they do. */
export function statusWithoutRanks(job: string, state: string, size: number, detail = ""): JobStatus {
  return { job, state, size, detail, ranks: [], stragglers: [] };
}

function keepLatest<Value>(map: Map<string, Value>, key: string, value: Value, most: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value!);
}

/** How the latest jobs have ended, so that a cause outlives the ranks' pods. */
export class Outcomes {
  readonly #byJob = new Map<string, JobStatus>();
  readonly #byGeneration = new Map<string, string>();
  readonly #failedAttempts = new Map<string, FailedAttempt>();

  add(job: string, size: number, failure: JobFailed | undefined): void {
    const status = statusWithoutRanks(job, failure ? "failed" : "succeeded", size, failure?.cause?.detail);
    keepLatest(this.#byJob, job, status, MOST_JOBS);
  }

  /** Ranks may find a new coordinator, and fail there, before their supervisors have found it. */
  keepForSupervisors(job: string, attempt: FailedAttempt): void {
    keepLatest(this.#failedAttempts, job, attempt, MOST_JOBS);
  }

  /** The latest attempt that has failed, if this supervisor had a rank in it. */
  failedAttemptOf(job: string, supervisor: string): FailedAttempt | undefined {
    const attempt = this.#failedAttempts.get(job);
    return attempt?.roster.members.some((member) => member.supervisor === supervisor) ? attempt : undefined;
  }

  /** `why` is for a rank of that generation that turns up later. */
  close(generation: string, why: string): void {
    keepLatest(this.#byGeneration, generation, why.slice(0, LONGEST_CAUSE), MOST_GENERATIONS);
  }

  whyClosed(generation: string): string | undefined {
    return this.#byGeneration.get(generation);
  }

  all(): JobStatus[] {
    return [...this.#byJob.values()];
  }
}
