import { inspect } from "node:util";
import type { JobFailed } from "../proto/generated/rankwire/internal/v1/coordinator";

/** What a program threw, with its stack, its cause and its own properties, as Node would print it. */
export function describeThrown(thrown: unknown): string {
  return typeof thrown === "string" ? thrown : inspect(thrown);
}

/** A job's first cause, with the program's stack if a program threw. */
export function describeFailure({ rank, cause, report }: JobFailed): string {
  if (report !== "" && rank !== undefined) return `rank ${rank} failed\n${report}`;
  return cause?.detail ?? "the job failed";
}

/** A process keeps only a code's lowest byte, and a failure must never read as a success. */
export function failureExitCode(code: number | undefined): number {
  return (code ?? 1) % 256 || 1;
}
