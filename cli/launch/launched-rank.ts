// The life of a rank under the launcher, whether it is a process or a thread.
import { createRequire } from "node:module";
import { installHost } from "../../job/host";
import { describeThrown } from "../../lib/describe-thrown";
import { onUncaught } from "../../job/uncaught";
import { loadOrReportUnsettled } from "../loader/load";
import { OWN_LIBRARY } from "../own-package";
import { type Inspection, readStart, tell } from "./rank-link";

/** Gives the reason if it cannot. */
function openInspector({ port, waitsForDebugger }: Inspection, rank: string): string | undefined {
  const inspector = process.getBuiltinModule("node:inspector");
  inspector.open(port, "127.0.0.1");
  const url = inspector.url();
  if (url === undefined)
    return `rank ${rank} cannot listen for a debugger on port ${port}: choose other ports with --inspect-port`;
  const state = waitsForDebugger ? "waits" : "listens";
  process.stderr.write(`rankwire: rank ${rank} ${state} for a debugger at ${url}\n`);
  if (waitsForDebugger) inspector.waitForDebugger();
  return undefined;
}

/** Waits for the launcher's word, and runs the program. `index` is the rank's place in its process. */
export function runLaunchedRank(index: number): void {
  const rank = (): string => process.env.RANKWIRE_RANK ?? "?";
  const report = (text: string): void => tell(index, { kind: "report", text });
  const fail = (text: string): never => {
    report(text);
    process.exit(1);
  };
  installHost({
    signalsGroup: true,
    joining: () => tell(index, { kind: "joining" }),
    finalized: () => tell(index, { kind: "finalized" }),
    overstayed: () => tell(index, { kind: "overstayed" }),
    report,
  });
  // For errors outside `run`, such as at the top of the program, which every rank would otherwise print.
  onUncaught((thrown) => fail(`rank ${rank()} failed\n${describeThrown(thrown)}`));

  // While the launcher compiles the program.
  createRequire(OWN_LIBRARY)(OWN_LIBRARY);
  const start = readStart(index);
  Object.assign(process.env, start.environment);
  const refusal = start.inspection && openInspector(start.inspection, rank());
  if (refusal !== undefined) fail(refusal);
  loadOrReportUnsettled(start, report).catch((thrown: unknown) => {
    // As under plain Node. Left as a rejection, a thrown string would come wrapped in a message of Node's.
    process.nextTick(() => {
      throw thrown;
    });
  });
}
