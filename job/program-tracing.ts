import type { Settings } from "../lib/settings";
import { openTelemetry } from "../lib/tracing";
import { findHost } from "./host";

/** Readies tracing for a user's program: its own spans, and a flush when a signal ends it. */
export async function traceProgram(settings: Settings): Promise<void> {
  const telemetry = await openTelemetry(settings);
  if (!telemetry?.isTracing || telemetry.program) return;
  const { ProgramSpans } = await import("../lib/tracing/program-spans.js");
  telemetry.program = await ProgramSpans.adopt(telemetry);
  // A handler cannot run while the program computes. Only under the launcher does a kill follow Ctrl-C.
  telemetry.flushOn(findHost() ? ["SIGTERM", "SIGINT"] : ["SIGTERM"]);
}
