// What Slurm, mpirun and Kubernetes tell a task about its job. Every task of a job comes to the same conclusions.
import { createHash } from "node:crypto";
import { type Address, parseAddress } from "../../lib/address";
import { MpiError } from "../../lib/errors";
import {
  type Environment,
  environmentName,
  parseSetting,
  readSettings,
  type Settings,
} from "../../lib/settings";

/** The variables of Open MPI's mpirun, and of MPICH's. */
const MPIRUNS = [
  { rank: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE", localSize: "OMPI_COMM_WORLD_LOCAL_SIZE" },
  { rank: "PMI_RANK", size: "PMI_SIZE", localSize: "MPI_LOCALNRANKS" },
] as const;

/** Below the ports that Linux gives to outgoing connections. */
const PORTS = { first: 20_000, count: 12_000 };

interface MeetingPoint {
  readonly job: string;
  /** Where the first task's coordinator is. */
  readonly address: Address;
}

/** `srun` may set MPICH's variables too, but never the local size. */
function findMpirun(environment: Environment): (typeof MPIRUNS)[number] | undefined {
  return MPIRUNS.find(({ size, localSize }) => environment[size] && environment[localSize]);
}

/** Of a list in Slurm's notation, such as "gpu[07-09,12]-ib,login". */
function firstHostOf(list: string): string {
  return list.replace(/\[(\d+)[^\]]*\]/g, "$1").split(",")[0]!;
}

function scheduledHost(environment: Environment): string | undefined {
  const mpirun = findMpirun(environment);
  const isOneHost = mpirun
    ? environment[mpirun.localSize] === environment[mpirun.size]
    : environment.SLURM_STEP_NUM_NODES === "1";
  if (isOneHost) return "127.0.0.1";
  // Within an allocation, mpirun's own step leaves out the node that it runs on.
  const list = mpirun ? environment.SLURM_JOB_NODELIST : environment.SLURM_STEP_NODELIST;
  return list ? firstHostOf(list) : undefined;
}

function jobName(environment: Environment): string {
  const { SLURM_JOB_ID, SLURM_STEP_ID, PMIX_NAMESPACE } = environment;
  if (findMpirun(environment)) return ["mpirun", SLURM_JOB_ID, PMIX_NAMESPACE].filter(Boolean).join("-");
  return SLURM_JOB_ID && SLURM_STEP_ID ? `slurm-${SLURM_JOB_ID}.${SLURM_STEP_ID}` : "default";
}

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

/**
 * Where the first task is to host the services, if a job of several ranks has been given no coordinator. Undefined
 * if neither the scheduler nor `firstHost`, which may have a port, says where that task runs.
 */
export function meet(
  flags: Partial<Settings>,
  environment: Environment,
  firstHost?: string,
): MeetingPoint | undefined {
  const { coordinator, rank, size = 1, join } = readSettings(environment, numbered(flags, environment));
  if (join || coordinator !== undefined || rank === undefined || size === 1) return undefined;
  const host = firstHost ?? scheduledHost(environment);
  if (host === undefined) return undefined;
  const job = flags.job ?? (environment.RANKWIRE_JOB || jobName(environment));
  const port = PORTS.first + (createHash("sha256").update(job).digest().readUInt32BE() % PORTS.count);
  return { job, address: parseAddress(/:\d+$/.test(host) ? host : `${host}:${port}`) };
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
