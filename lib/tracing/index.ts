import { formatAddress } from "../address";
import { createLog } from "../log";
import type { Settings } from "../settings";
import { readTelemetryConfig } from "./config";
import type { Telemetry } from "./telemetry";

/** Like OpenTelemetry's own registry, it lasts as long as the thread, and all services in the thread share it. */
const TELEMETRY = Symbol.for("rankwire.telemetry.v1");

/** Resolves with undefined, and loads nothing, unless traces or metrics are asked for. */
export function openTelemetry(settings: Partial<Settings>): Promise<Telemetry | undefined> {
  const start = async (): Promise<Telemetry | undefined> => {
    const warn = (message: string): void => createLog(settings).warn({}, message, `rankwire: ${message}`);
    const config = readTelemetryConfig(process.env, settings, warn);
    return config && (await import("./telemetry.js")).Telemetry.start(config, createLog(settings));
  };
  return ((globalThis as { [TELEMETRY]?: Promise<Telemetry | undefined> })[TELEMETRY] ??= start());
}

/** Where a rank of a local job serves its metrics, as the launcher has the port itself. */
export function rankMetricsListen(settings: Settings, rank: number): string | undefined {
  const address = readTelemetryConfig(process.env, settings, () => undefined)?.prometheus;
  return address && formatAddress({ host: address.host, port: address.port + 1 + rank });
}
