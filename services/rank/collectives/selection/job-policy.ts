import { environmentName, type Settings } from "../../../../lib/settings";
import type { LocalRank } from "../../messaging/local-rank";
import { readTuningFile } from "../tuning/file";
import { AlgorithmList, type Preferences } from "./preferences";
import type { Rules } from "./rules";

/** What a job's settings say about algorithms. */
export interface JobPolicy extends Preferences {
  readonly tuned: Rules;
}

/** Memos, so that the file is read once for all communicators, and for all ranks of a process. */
const POLICIES = new WeakMap<Settings, JobPolicy>();
const WARNINGS_GIVEN = new WeakMap<LocalRank, Set<string>>();

export function jobPolicyOf(settings: Settings): JobPolicy {
  let policy = POLICIES.get(settings);
  if (policy === undefined) {
    policy = {
      chosen: new AlgorithmList(environmentName("algorithm"), settings.algorithm),
      disabled: new AlgorithmList(environmentName("disableAlgorithms"), settings.disableAlgorithms, true),
      tuned: settings.tuning === undefined ? {} : readTuningFile(settings.tuning),
    };
    POLICIES.set(settings, policy);
  }
  return policy;
}

/** A rank speaks once on each `topic`, however many calls and communicators it comes up in. */
export function warnOnce(endpoint: LocalRank, topic: string, message: string): void {
  const given = WARNINGS_GIVEN.get(endpoint) ?? new Set();
  if (given.has(topic)) return;
  WARNINGS_GIVEN.set(endpoint, given.add(topic));
  endpoint.warn(message);
}
