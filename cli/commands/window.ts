import { Command } from "commander";
import { type MpiError, toFailure } from "../../lib/errors";
import { announce, createLog } from "../../lib/log";
import { readSettings } from "../../lib/settings";
import { TELEMETRY_SETTINGS, WINDOW_SETTINGS } from "../../lib/settings/table";
import { type AccessFlags, accessFromFlags, addAccessFlags } from "../access-flags";
import { addSettingFlags, settingsFromFlags } from "../setting-flags";
import { stopSignal } from "../signals";

const DEFAULT_LISTEN = "127.0.0.1:7401";

const SETTINGS = { ...WINDOW_SETTINGS, ...TELEMETRY_SETTINGS };

const NOTES = `
Ranks must show the token in RANKWIRE_TOKEN, if that is set. Give a Redis URL that holds
a password by RANKWIRE_REDIS, which keeps it out of the process list.`;

async function serveWindows(flags: AccessFlags & { readonly listen?: string }): Promise<void> {
  const settings = readSettings(process.env, {
    ...settingsFromFlags(flags, SETTINGS),
    ...accessFromFlags(flags),
    listen: flags.listen,
  });
  const { startWindowService } = await import("../../services/window/server.js");
  const { standardServices } = await import("../../lib/grpc/standard-services.js");
  const standard = standardServices("rankwire.internal.v1.WindowService");
  const log = createLog(settings, { service: "rankwire-window" });
  const onHealth = (trouble: MpiError | undefined): void => {
    standard.setReady(trouble === undefined);
    const message = trouble ? `not ready: ${toFailure(trouble).detail}` : "ready again: Redis takes writes";
    log[trouble ? "warn" : "info"]({}, message, `rankwire: ${message}`);
  };
  // Services start in any order, so Redis gets as long as a rank would.
  const service = await startWindowService(settings.listen ?? DEFAULT_LISTEN, settings, {
    patienceSeconds: settings.joinTimeoutSeconds,
    otherServices: standard.services,
    onHealth,
  });
  const stopped = stopSignal();
  announce(settings, "rankwire-window", `window replica listening on ${service.address}`);
  await stopped;
  await service.close();
  // A rank that is computing does not hang up, and its connection must not keep us.
  process.exit();
}

export function windowCommand(): Command {
  const command = new Command("window")
    .description("run one shard of the service that holds windows")
    .option("--listen <host:port>", `where to listen (default: RANKWIRE_LISTEN, or ${DEFAULT_LISTEN})`)
    .addHelpText("after", NOTES)
    .action(serveWindows);
  return addSettingFlags(addAccessFlags(command), SETTINGS);
}
