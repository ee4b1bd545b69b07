// How a rank's process ends when its job has failed.
import { createLog, type Log } from "../lib/log";
import { after } from "../lib/timer";
import type { JobFailed } from "../proto/generated/rankwire/internal/v1/coordinator";
import { findHost } from "./host";
import { describeFailure, describeOverstay, failureExitCode } from "./report";

function report(text: string, log: Log): void {
  const host = findHost();
  if (host) host.report(text);
  else log.error({}, text, `rankwire: ${text}`);
}

function flushed(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}

/** For the rank at fault: exits as soon as its output is out. */
export async function exitAtFault(
  text: string,
  exitCode: number,
  graceSeconds: number,
  log = createLog({}),
): Promise<never> {
  report(text, log);
  process.exitCode = failureExitCode(exitCode);
  after(graceSeconds, () => process.exit());
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  process.exit();
}

/** Cuts short what is still running when the grace period ends, and says so. */
export function exitAfterGrace(graceSeconds: number, log: Log, exitCode?: number): void {
  after(graceSeconds, () => {
    const host = findHost();
    const rank = process.env.RANKWIRE_RANK;
    const text = describeOverstay(rank ? `rank ${rank}` : "this rank", graceSeconds);
    if (host?.overstayed) host.overstayed();
    else log.error({}, text, `rankwire: ${text}`);
    process.exit(exitCode ?? process.exitCode);
  });
}

/** For the other ranks: their `finally` blocks and signal handlers get the grace period to finish. */
export function exitAsBystander(failure: JobFailed, graceSeconds: number, log: Log): void {
  // Only the rank at fault prints the stack.
  report(describeFailure({ ...failure, report: "" }), log);
  process.exitCode = failureExitCode(failure.exitCode);
  exitAfterGrace(graceSeconds, log);
}
