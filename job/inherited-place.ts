// A rank's child processes inherit the variables that give the rank its place in the job. One more variable says
// whose place that is, so that a Rankwire script among them does not try to take it too.
import { environmentName, type SettingName } from "../lib/settings";
import { CALLER_VARIABLE } from "./caller/link";

const OWNER = "RANKWIRE_PLACE_OWNER";

/** The place itself, and the ports and files that only its owner may use. */
const OWNED: readonly SettingName[] = [
  "coordinator",
  "job",
  "rank",
  "size",
  "ranksPerProcess",
  "join",
  "restarts",
  "attempt",
  "runId",
  "supervisor",
  "holdFile",
  "listen",
  "advertise",
  "metricsListen",
  "record",
  "profileFolder",
];

function placeIn({ RANKWIRE_COORDINATOR, RANKWIRE_JOB, RANKWIRE_RANK }: NodeJS.ProcessEnv): string {
  return JSON.stringify([RANKWIRE_COORDINATOR, RANKWIRE_JOB, RANKWIRE_RANK]);
}

/** Marks the place that the environment names as this process's. */
export function claimPlace(environment: NodeJS.ProcessEnv): void {
  environment[OWNER] = `${process.pid} ${placeIn(environment)}`;
}

/** Removes a place that another process has claimed. One that the parent chose for this process stays. */
export function leaveInheritedPlace(environment: NodeJS.ProcessEnv): void {
  const [, pid, place] = /^(\d+) (.*)$/s.exec(environment[OWNER] ?? "") ?? [];
  if (place !== placeIn(environment) || Number(pid) === process.pid) return;
  for (const variable of [OWNER, CALLER_VARIABLE, ...OWNED.map(environmentName)])
    Reflect.deleteProperty(environment, variable);
}
