import { hostname } from "node:os";
import type { Settings } from "../lib/settings";
import type { ProgramVersion } from "../proto/generated/rankwire/internal/v1/coordinator";
import { joinOverGrpc } from "../services/rank/join-over-grpc";
import type { Session } from "../services/rank/session";
import { rankObservers } from "../services/rank/tracing";
import { InProcessNetwork, promptLane } from "../services/rank/transports/in-process/network";
import { RealClock } from "../services/rank/transports/real-clock";
import { rankLog, warnerFor } from "../services/rank/warnings";
import { startInProcess } from "./in-process";

async function startAlone(settings: Settings): Promise<Session> {
  const host = settings.hostName ?? hostname();
  const observe = await rankObservers(settings);
  const [session] = await startInProcess({
    settings,
    members: [{ address: "", node: settings.node ?? host, process: host, host }],
    newLane: promptLane,
    equip: (roster) => ({
      observer: observe?.(roster),
      transport: new InProcessNetwork(promptLane).transport(0),
      clock: new RealClock(0),
      warn: warnerFor(0, rankLog(settings, roster)),
    }),
  });
  return session!;
}

/** Joins the job that the settings name, or starts a job of one rank if they name none. */
export function joinJob(settings: Settings, program?: ProgramVersion): Promise<Session> {
  return settings.coordinator === undefined
    ? startAlone(settings)
    : joinOverGrpc(settings.coordinator, settings, program);
}
