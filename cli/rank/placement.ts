import { MpiError } from "../../lib/errors";
import {
  type Environment,
  environmentName,
  parseSetting,
  readSettings,
  type Settings,
} from "../../lib/settings";

/** Where schedulers put a task's index and the number of tasks, in the order in which they count. */
const SCHEDULER_VARIABLES = { rank: ["JOB_COMPLETION_INDEX", "SLURM_PROCID"], size: ["SLURM_NTASKS"] };

/** The flags, with a scheduler's rank and size where neither they nor our own variables give one. */
export function place(flags: Partial<Settings>, environment: Environment): Partial<Settings> {
  const placed = { ...flags };
  const { ranksPerProcess } = readSettings(environment, flags);
  for (const name of ["rank", "size"] as const) {
    const variable = [environmentName(name), ...SCHEDULER_VARIABLES[name]].find((one) => environment[one]);
    if (variable !== undefined) {
      // A scheduler counts processes, and each holds several ranks.
      const scale = variable === environmentName(name) ? 1 : ranksPerProcess;
      placed[name] ??= scale * parseSetting(name, environment[variable]!, variable)!;
    }
  }
  const { coordinator, rank = 0, size, join } = readSettings(environment, placed);
  if (join && coordinator !== undefined) return placed;
  if (join) throw new MpiError("MPI_ERR_ARG", "--join needs the job's coordinator: pass --coordinator");
  if (coordinator === undefined && (rank > 0 || (size ?? 1) > 1)) {
    const detail =
      "a job of several ranks needs a coordinator: pass --coordinator, or set RANKWIRE_COORDINATOR";
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  if (coordinator !== undefined && size === undefined)
    throw new MpiError("MPI_ERR_ARG", "the number of ranks is missing: pass --size, or set RANKWIRE_SIZE");
  if (size !== undefined && rank >= size)
    throw new MpiError("MPI_ERR_ARG", `there is no rank ${rank} in a job of ${size}: ranks count from 0`);
  return placed;
}
