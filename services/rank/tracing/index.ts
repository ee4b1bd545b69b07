import { basename } from "node:path";
import type { Settings } from "../../../lib/settings";
import { openTelemetry } from "../../../lib/tracing";
import type { Roster } from "../ports/control";
import type { Observer } from "../ports/observer";

/** Gives the function that makes a rank's observer, or undefined if neither traces nor metrics are on. */
export async function rankObservers(
  settings: Settings,
): Promise<((roster: Roster, nowMs?: () => number) => Observer) | undefined> {
  const telemetry = await openTelemetry(settings);
  if (telemetry === undefined) return undefined;
  const { RankObserver } = await import("./rank-observer.js");
  const { epochMs } = await import("../../../lib/tracing/records.js");
  const title =
    settings.coordinator === undefined
      ? (settings.traceTitle ?? basename(process.argv[1] ?? "node"))
      : undefined;
  return (roster, nowMs = epochMs) =>
    new RankObserver({
      recorder: telemetry,
      roster,
      nowMs,
      firstCalls: settings.traceFirstCalls,
      keptShare: telemetry.config.keptShare,
      program: telemetry.program,
      title,
    });
}
