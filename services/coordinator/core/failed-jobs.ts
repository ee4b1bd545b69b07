import type { JobFailed } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus } from "../../../proto/generated/rankwire/internal/v1/diagnosis";

const MOST_KEPT = 64;

/** The last failure of each of the latest jobs, so that a cause outlives the ranks' pods. */
export class FailedJobs {
  readonly #byJob = new Map<string, JobStatus>();

  add(job: string, size: number, { cause }: JobFailed): void {
    this.forget(job);
    this.#byJob.set(job, {
      job,
      state: "failed",
      size,
      detail: cause?.detail ?? "",
      ranks: [],
      stragglers: [],
    });
    if (this.#byJob.size > MOST_KEPT) this.forget(this.#byJob.keys().next().value!);
  }

  forget(job: string): void {
    this.#byJob.delete(job);
  }

  of(job: string): JobStatus | undefined {
    return this.#byJob.get(job);
  }

  all(): JobStatus[] {
    return [...this.#byJob.values()];
  }
}
