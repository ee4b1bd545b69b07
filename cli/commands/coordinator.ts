import { Command } from "commander";
import { formatAddress, parseAddress } from "../../lib/address";
import { announce, createLog } from "../../lib/log";
import { readSettings } from "../../lib/settings";
import { TELEMETRY_SETTINGS } from "../../lib/settings/table";
import { type AccessFlags, accessFromFlags, addAccessFlags } from "../access-flags";
import { addSettingFlags, settingsFromFlags } from "../setting-flags";
import { stopSignal } from "../signals";

const DEFAULT_LISTEN = "127.0.0.1:7400";

interface CoordinatorFlags extends AccessFlags {
  readonly listen?: string;
  readonly window?: readonly string[];
}

function addAddresses(list: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...list.split(",").map((address) => formatAddress(parseAddress(address)))];
}

async function serveCoordinator(flags: CoordinatorFlags): Promise<void> {
  const stopped = stopSignal();
  const settings = readSettings(process.env, {
    ...settingsFromFlags(flags, TELEMETRY_SETTINGS),
    ...accessFromFlags(flags),
    listen: flags.listen,
  });
  const { startCoordinator } = await import("../../services/coordinator/server.js");
  const { describeFailure } = await import("../../job/report.js");
  const { standardServices } = await import("../../lib/grpc/standard-services.js");
  const { services } = standardServices("rankwire.internal.v1.CoordinatorService");
  const log = createLog(settings, { service: "rankwire-coordinator" });
  const server = await startCoordinator(
    settings.listen ?? DEFAULT_LISTEN,
    settings,
    {
      windowAddresses: flags.window ?? [],
      onJobFailed: (job, failure) => {
        const text = describeFailure(failure);
        log.error({ job, rank: failure.rank }, text, `job ${JSON.stringify(job)}: ${text}`);
      },
      onNews: (job, text, isFailure) =>
        log[isFailure ? "error" : "info"]({ job }, text, `job ${JSON.stringify(job)}: ${text}`),
      onRankFailed: (job, rank, { detail }) =>
        log.error(
          { job, rank },
          detail,
          `job ${JSON.stringify(job)} goes on without rank ${rank}: ${detail}`,
        ),
    },
    services,
  );
  announce(settings, "rankwire-coordinator", `coordinator listening on ${server.address}`);
  await stopped;
  server.close();
}

export function coordinatorCommand(): Command {
  const command = new Command("coordinator")
    .description("run the service that forms jobs and spreads their failures")
    .option("--listen <host:port>", `where to listen (default: RANKWIRE_LISTEN, or ${DEFAULT_LISTEN})`)
    .option("--window <host:port,...>", "the window service's shards, as ranks reach them", addAddresses)
    .addHelpText("after", "\nRanks must show the token in RANKWIRE_TOKEN, if that is set.")
    .action(serveCoordinator);
  return addSettingFlags(addAccessFlags(command), TELEMETRY_SETTINGS);
}
