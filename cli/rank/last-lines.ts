// How a supervisor's last lines begin. `rankwire submit` finds them in the pods' logs.

export const JOB_FAILED_LINE = "rankwire: the job has failed: ";
export const HOLDING_LINE =
  "rankwire: the job has ended, and this process stays until this file is removed: ";
/** Begins each further line of a cause. */
export const CONTINUATION = "rankwire:   ";
