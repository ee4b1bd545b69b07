// A whole job in one thread: a job of one rank, tests, and simulation.
import { randomBytes } from "node:crypto";
import type { Settings } from "../lib/settings";
import { Coordinator } from "../services/coordinator/core/coordinator";
import { joinSession, type JoinParts } from "../services/rank/join-session";
import type { ControlLine, ControlListener, Member } from "../services/rank/ports/control";
import type { Session } from "../services/rank/session";
import type { Lane } from "../services/rank/transports/in-process/network";

export interface InProcessJob {
  readonly settings: Settings;
  /** In rank order. */
  readonly members: readonly Member[];
  /** Makes the lanes between the ranks and the services. */
  readonly newLane: () => Lane;
  readonly equip: JoinParts["equip"];
}

function controlLine(coordinator: Coordinator, up: Lane, down: Lane): ControlLine {
  let listener: ControlListener | undefined;
  const attendance = coordinator.attend({ send: (event) => down(() => listener?.onEvent(event)) });
  return {
    listen: (given) => void (listener = given),
    send: (request) => up(() => attendance.onRequest(request)),
    close: () => up(() => attendance.onClosed()),
  };
}

/** Resolves with the ranks' sessions, once all of them listen. */
export function startInProcess({ settings, members, newLane, equip }: InProcessJob): Promise<Session[]> {
  const coordinator = new Coordinator({
    windowAddresses: [],
    newGeneration: () => randomBytes(8).toString("hex"),
    // Every rank joins below, so the join cannot time out.
    after: () => () => undefined,
  });
  const size = members.length;
  return Promise.all(
    members.map((member, rank) => {
      const control = controlLine(coordinator, newLane(), newLane());
      return joinSession({ settings: { ...settings, size, rank }, member, control, equip });
    }),
  );
}
