import { MpiError } from "../../lib/errors";
import {
  type Environment,
  environmentName,
  parseSetting,
  readSettings,
  type Settings,
} from "../../lib/settings";
import { findMeetingPoint, findMpirun, type MeetingPoint } from "./scheduler";

/** Where schedulers put a task's index and the number of tasks, in the order in which they count. */
const SCHEDULER_VARIABLES = { rank: ["JOB_COMPLETION_INDEX", "SLURM_PROCID"], size: ["SLURM_NTASKS"] };

/** The flags, with a scheduler's rank and size where neither they nor our own variables give one. */
function numbered(flags: Partial<Settings>, environment: Environment): Partial<Settings> {
  const placed = { ...flags };
  const { ranksPerProcess, size } = readSettings(environment, flags);
  // A job with a size of its own may consist of several mpiruns, which each count from 0.
  const mpirun = size === undefined ? findMpirun(environment) : undefined;
  for (const name of ["rank", "size"] as const) {
    const variables = [environmentName(name), ...(mpirun ? [mpirun[name]] : SCHEDULER_VARIABLES[name])];
    const variable = variables.find((one) => environment[one]);
    if (variable !== undefined) {
      // A scheduler counts processes, and each holds several ranks.
      const scale = variable === environmentName(name) ? 1 : ranksPerProcess;
      placed[name] ??= scale * parseSetting(name, environment[variable]!, variable)!;
    }
  }
  return placed;
}

/** Where the first task is to host the services, if a job of several ranks has been given no coordinator. */
export function meet(
  flags: Partial<Settings>,
  environment: Environment,
  firstHost?: string,
): MeetingPoint | undefined {
  const { coordinator, rank, size = 1, join } = readSettings(environment, numbered(flags, environment));
  if (join || coordinator !== undefined || rank === undefined || size === 1) return undefined;
  return findMeetingPoint(environment, firstHost, flags.job ?? (environment.RANKWIRE_JOB || undefined));
}

/** The flags with the task's rank and size, once they are found to describe a place in a job. */
export function place(flags: Partial<Settings>, environment: Environment): Partial<Settings> {
  const placed = numbered(flags, environment);
  const { coordinator, rank = 0, size, join } = readSettings(environment, placed);
  if (join && coordinator !== undefined) return placed;
  if (join) throw new MpiError("MPI_ERR_ARG", "--join needs the job's coordinator: pass --coordinator");
  if (coordinator === undefined && (rank > 0 || (size ?? 1) > 1)) {
    const detail =
      "a job of several ranks needs a coordinator: pass --coordinator, or name the host of rank 0 with --first-host";
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  if (coordinator !== undefined && size === undefined)
    throw new MpiError("MPI_ERR_ARG", "the number of ranks is missing: pass --size, or set RANKWIRE_SIZE");
  if (size !== undefined && rank >= size)
    throw new MpiError("MPI_ERR_ARG", `there is no rank ${rank} in a job of ${size}: ranks count from 0`);
  return placed;
}
