import { environmentName, type Settings } from "../../../../lib/settings";
import { readTuningFile } from "../tuning/file";
import { AlgorithmList, type Preferences } from "./preferences";
import type { Rules } from "./rules";

/** What a job's settings say about algorithms. */
export interface JobPolicy extends Preferences {
  readonly tuned: Rules;
}

/** A memo, so that the file is read once for all communicators, and for all ranks of a process. */
const POLICIES = new WeakMap<Settings, JobPolicy>();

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
