import { inspect } from "node:util";
import { messageOf } from "../lib/errors";
import type { JobFailed } from "../proto/generated/rankwire/internal/v1/coordinator";

/** What a program threw, with its stack, its cause and its own properties, as Node would print it. */
export function describeThrown(thrown: unknown): string {
  if (typeof thrown === "string") return thrown;
  // A wrong command line is no fault of the program's, and its stack is all Node's.
  const code = (thrown as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" && code.startsWith("ERR_PARSE_ARGS_") ? messageOf(thrown) : inspect(thrown);
}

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
