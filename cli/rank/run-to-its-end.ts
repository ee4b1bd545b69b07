import { findHost, installHost } from "../../job/host";
import { describeThrown } from "../../lib/describe-thrown";
import { type LoadableProgram, loadOrReportUnsettled } from "../loader/load";
import { tellOfEarlyFailure } from "./early-failure";

/** Runs a compiled program where no launcher is there to report that it threw, or never settled. */
export async function runToItsEnd(loadable: LoadableProgram): Promise<void> {
  const report = (text: string): void => void process.stderr.write(`rankwire: ${text}\n`);
  // `serve` starts its program ranks under the launcher, which stops the other ranks itself.
  let mustTellOthers = findHost() === undefined;
  if (mustTellOthers)
    installHost({ joining: () => (mustTellOthers = false), finalized: () => undefined, report });
  try {
    await loadOrReportUnsettled(loadable, report);
  } catch (thrown) {
    process.stderr.write(`${describeThrown(thrown)}\n`);
    if (mustTellOthers) await tellOfEarlyFailure(thrown);
    process.exit(1);
  }
}
