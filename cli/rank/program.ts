import { constants } from "node:os";
import { describeThrown } from "../../job/report";
import { after } from "../../lib/timer";
import { compileProgram } from "../loader/compile";
import { loadProgram } from "../loader/load";
import { makeWorkFolder } from "../loader/work-folder";
import { watchForEarlyFailure } from "./early-failure";

/** Node's own code for a top-level await that nothing can settle. */
const UNSETTLED_EXIT_CODE = 13;

/** A container's first process ignores a signal that it has no handler for. */
function endOn(signal: NodeJS.Signals, graceSeconds: number): void {
  const exit = (): never => process.exit(128 + constants.signals[signal]);
  // First in line, so that a program's `once` handler is still there to be counted.
  process.prependListener(signal, () =>
    process.listenerCount(signal) > 1 ? after(graceSeconds, exit) : exit(),
  );
}

/** Runs a program as this process's one rank. The process then ends as the program makes it. */
export async function runAsRank(
  program: string,
  args: readonly string[],
  graceSeconds: number,
): Promise<void> {
  for (const signal of ["SIGINT", "SIGTERM"] as const) endOn(signal, graceSeconds);
  const module = await compileProgram(program, { folder: makeWorkFolder() });
  const reportUnsettled = (): void => {
    if (process.exitCode !== undefined || process.listenerCount("beforeExit") > 1) return;
    process.stderr.write("rankwire: the program's top-level await never settled\n");
    process.exitCode = UNSETTLED_EXIT_CODE;
  };
  process.on("beforeExit", reportUnsettled);
  const tellOthers = watchForEarlyFailure();
  try {
    await loadProgram({ module, program, args });
  } catch (thrown) {
    process.stderr.write(`${describeThrown(thrown)}\n`);
    await tellOthers(thrown);
    process.exit(1);
  }
  process.off("beforeExit", reportUnsettled);
}
