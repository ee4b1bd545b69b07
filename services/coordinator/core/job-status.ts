import type { JobStatus } from "../../../proto/generated/rankwire/internal/v1/diagnosis";

/** Of a job whose ranks cannot be asked what they do. */
export function statusWithoutRanks(job: string, state: string, size: number, detail = ""): JobStatus {
  return { job, state, size, detail, ranks: [], stragglers: [] };
}
