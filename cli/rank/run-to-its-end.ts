import { describeThrown } from "../../lib/describe-thrown";
import { type LoadableProgram, loadOrReportUnsettled } from "../loader/load";
import { watchForEarlyFailure } from "./early-failure";

/** Runs a compiled program where no launcher is there to report that it threw, or never settled. */
export async function runToItsEnd(loadable: LoadableProgram): Promise<void> {
  const tellOthers = watchForEarlyFailure();
  try {
    await loadOrReportUnsettled(loadable, (text) => process.stderr.write(`rankwire: ${text}\n`));
  } catch (thrown) {
    process.stderr.write(`${describeThrown(thrown)}\n`);
    await tellOthers(thrown);
    process.exit(1);
  }
}
