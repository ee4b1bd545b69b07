import { createLog, type Log } from "../../lib/log";
import type { Settings } from "../../lib/settings";
import type { Roster } from "./ports/control";

/** A log whose lines of JSON name the job, the rank and the trace. */
export function rankLog(settings: Settings, { job, generation, rank }: Roster): Log {
  return createLog(settings, { service: "rankwire-rank", job, generation, rank });
}

/** Writes a rank's warnings to standard error. */
export function warnerFor(
  rank: number,
  log = createLog({}),
): (message: string, kind?: "warning" | "note") => void {
  return (message, kind = "warning") =>
    log[kind === "note" ? "info" : "warn"]({}, message, `rankwire: ${kind} from rank ${rank}: ${message}`);
}
