import { exitAfterGrace } from "../../job/exit";
import { versionOf } from "../../job/program-version";
import { createLog } from "../../lib/log";
import { compileProgram } from "../loader/compile";
import { makeWorkFolder } from "../loader/work-folder";
import { signalExitCode } from "../signals";
import { runToItsEnd } from "./run-to-its-end";

/** A container's first process ignores a signal that it has no handler for. */
function endOn(signal: NodeJS.Signals, graceSeconds: number): void {
  const exitCode = signalExitCode(signal);
  // First in line, so that a program's `once` handler is still there to be counted.
  process.prependListener(signal, () =>
    process.listenerCount(signal) > 1
      ? exitAfterGrace(graceSeconds, createLog({}), exitCode)
      : process.exit(exitCode),
  );
}

/** Runs a program as this process's one rank. The process then ends as the program makes it. */
export async function runAsRank(
  program: string,
  args: readonly string[],
  graceSeconds: number,
): Promise<void> {
  for (const signal of ["SIGINT", "SIGTERM"] as const) endOn(signal, graceSeconds);
  const { module, sources } = await compileProgram(program, { folder: makeWorkFolder() });
  await runToItsEnd({ module, program, args, version: versionOf(program, sources) });
}
