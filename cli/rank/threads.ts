// `rankwire rank` with several ranks in its process.
import { join } from "node:path";
import { versionOf } from "../../job/program-version";
import { describeOverstay } from "../../job/report";
import { formatAddress, parseAddress } from "../../lib/address";
import { formatRanks } from "../../lib/rank-list";
import { type Settings, toEnvironment } from "../../lib/settings";
import { after } from "../../lib/timer";
import { rankMetricsListen } from "../../lib/tracing";
import { compileProgram } from "../loader/compile";
import type { LoadableProgram } from "../loader/load";
import { makeWorkFolder } from "../loader/work-folder";
import { signalExitCode } from "../signals";
import { hostThreads } from "../threads/host";

export interface ThreadTask extends LoadableProgram {
  readonly environment: Record<string, string>;
}

/** Each thread has the port after its predecessor's. */
function placeThread(settings: Settings, index: number): Partial<Settings> {
  const listen = settings.listen === undefined ? undefined : parseAddress(settings.listen);
  return {
    rank: settings.rank === undefined ? undefined : settings.rank + index,
    listen: listen && formatAddress({ host: listen.host, port: listen.port && listen.port + index }),
    // No launcher takes the first port here.
    metricsListen: rankMetricsListen(settings, index - 1),
  };
}

/** Runs a program as `count` ranks. The process ends after the last, with the code of the first that failed. */
export async function runAsThreads(
  program: string,
  args: readonly string[],
  settings: Settings,
  count: number,
): Promise<void> {
  const exitBy = (signal: NodeJS.Signals): never => process.exit(signalExitCode(signal));
  const endings = ["SIGINT", "SIGTERM"] as const;
  for (const signal of endings) process.on(signal, exitBy);
  const { module, sources } = await compileProgram(program, { folder: makeWorkFolder() });
  const version = versionOf(program, sources);
  const tasks = Array.from({ length: count }, (_, index): ThreadTask => {
    return { module, program, args, version, environment: toEnvironment(placeThread(settings, index)) };
  });
  const running = new Set(tasks.keys());
  let exitCode = 0;
  hostThreads(join(__dirname, "thread-main.js"), tasks, {
    onError: (_index, { message }) => console.error(`rankwire: a rank of this process failed: ${message}`),
    onExit(index, { code, signal }, isLast) {
      running.delete(index);
      exitCode ||= signal ? signalExitCode(signal) : code!;
      if (isLast) process.exit(exitCode);
    },
    onFatalSignal: exitBy,
  });
  const cutShort = (signal: NodeJS.Signals): void => {
    const { rank: first, graceSeconds } = settings;
    const who =
      first === undefined ? "this process's ranks" : formatRanks([...running].map((index) => first + index));
    console.error(`rankwire: ${describeOverstay(who, graceSeconds)}`);
    exitBy(signal);
  };
  for (const signal of endings)
    process.on(signal, () => after(settings.graceSeconds, () => cutShort(signal))).off(signal, exitBy);
}
