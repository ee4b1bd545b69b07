import type { JobFailed } from "../proto/generated/rankwire/internal/v1/coordinator";

/** A job's first cause, with the program's stack if a program threw. */
export function describeFailure({ rank, cause, report }: JobFailed): string {
  if (report !== "" && rank !== undefined) return `rank ${rank} failed\n${report}`;
  return cause?.detail ?? "the job failed";
}

/** `who` is such as "ranks 1, 2". */
export function describeOverstay(who: string, graceSeconds: number): string {
  return `killed ${who} at the end of the grace period of ${graceSeconds} s: --grace-seconds lengthens it`;
}

/** A process keeps only a code's lowest byte, and a failure must never read as a success. */
export function failureExitCode(code: number | undefined): number {
  return (code ?? 1) % 256 || 1;
}
