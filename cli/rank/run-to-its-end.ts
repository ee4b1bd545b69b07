import { describeThrown } from "../../job/report";
import { type LoadableProgram, loadProgram } from "../loader/load";
import { watchForEarlyFailure } from "./early-failure";

/** Node's own code for a top-level await that nothing can settle. */
const UNSETTLED_EXIT_CODE = 13;

/** Runs a compiled program where no launcher is there to report that it threw, or never settled. */
export async function runToItsEnd(loadable: LoadableProgram): Promise<void> {
  const reportUnsettled = (): void => {
    if (process.exitCode !== undefined || process.listenerCount("beforeExit") > 1) return;
    process.stderr.write("rankwire: the program's top-level await never settled\n");
    process.exitCode = UNSETTLED_EXIT_CODE;
  };
  process.on("beforeExit", reportUnsettled);
  const tellOthers = watchForEarlyFailure();
  try {
    await loadProgram(loadable);
  } catch (thrown) {
    process.stderr.write(`${describeThrown(thrown)}\n`);
    await tellOthers(thrown);
    process.exit(1);
  }
  process.off("beforeExit", reportUnsettled);
}
