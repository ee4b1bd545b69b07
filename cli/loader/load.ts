import { pathToFileURL } from "node:url";
import { declareVersion } from "../../job/program-version";
import type { ProgramVersion } from "../../proto/generated/rankwire/internal/v1/coordinator";

/** Node's own code for a top-level await that nothing can settle. */
const UNSETTLED_EXIT_CODE = 13;

export interface LoadableProgram {
  /** What `compileProgram` made. */
  readonly module: string;
  /** The user's file. */
  readonly program: string;
  readonly args: readonly string[];
  /** A launcher gives none, as all of its ranks get one module. */
  readonly version?: ProgramVersion;
}

/** Runs a compiled program in this process or thread, as if Node had been started on the user's file. */
export async function loadProgram({ module, program, args, version }: LoadableProgram): Promise<void> {
  declareVersion(version);
  process.argv = [process.execPath, program, ...args];
  process.setSourceMapsEnabled(true);
  await import(pathToFileURL(module).href);
}

/** As under plain Node, a top-level await that nothing can settle is a failure. `report` is told of it. */
export function loadOrReportUnsettled(
  loadable: LoadableProgram,
  report: (text: string) => void,
): Promise<void> {
  const onIdle = (): void => {
    if (process.exitCode !== undefined || process.listenerCount("beforeExit") > 1) return;
    report("the program's top-level await never settled");
    process.exitCode = UNSETTLED_EXIT_CODE;
  };
  process.on("beforeExit", onIdle);
  return loadProgram(loadable).finally(() => process.off("beforeExit", onIdle));
}
