import { PROTOCOL_VERSION } from "../../lib/protocol";
import type { ProgramVersion } from "../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlLine, Member, Roster } from "./ports/control";
import { withProfiling } from "./profiling/profile";
import { withRecording } from "./recording/record";
import { errorOf, Session, type SessionParts } from "./session";
import type { Settings } from "../../lib/settings";

export interface JoinParts {
  readonly settings: Settings & { readonly size: number };
  readonly member: Member;
  readonly control: ControlLine;
  readonly program?: ProgramVersion | undefined;
  /** `equip` gives probes, so the coordinator can poll the rank. */
  readonly isWatched?: boolean | undefined;
  /** Makes the parts that need the roster. */
  readonly equip: (roster: Roster) => Omit<SessionParts, "roster" | "settings" | "control">;
}

/** Joins a job, and resolves once all of its ranks have. */
export function joinSession({
  settings,
  member,
  control,
  equip,
  isWatched,
  program,
}: JoinParts): Promise<Session> {
  return new Promise((resolve, reject) => {
    let session: Session | undefined;
    control.listen({
      onEvent(event) {
        if (session) session.onEvent(event);
        else if (event.$case === "roster") {
          // At once, because the next event may be for the session already.
          const roster = event.value;
          const adopted = settings.join ? { ...settings, faultTolerant: roster.faultTolerant } : settings;
          const parts = withRecording({ roster, settings: adopted, control, ...equip(roster) });
          resolve((session = new Session(withProfiling(parts))));
        } else if (event.$case === "jobFailed") {
          control.close();
          reject(errorOf(event.value.cause));
        }
      },
      onLost: (error) => (session ? session.onLost(error) : reject(error)),
    });
    const { job, size, rank, joinTimeoutSeconds: timeoutSeconds, faultTolerant } = settings;
    const {
      watchSeconds: pollSeconds,
      leaseSeconds,
      waitWarningSeconds: warningSeconds,
      tolerateDeadlock,
    } = settings;
    const vigilance = isWatched ? { pollSeconds, leaseSeconds, warningSeconds, tolerateDeadlock } : undefined;
    control.send({
      $case: "join",
      value: {
        job,
        size,
        rank,
        member,
        timeoutSeconds,
        faultTolerant,
        vigilance,
        program,
        attempt: settings.attempt,
        isNewcomer: settings.join,
        protocolVersion: PROTOCOL_VERSION,
      },
    });
  });
}
