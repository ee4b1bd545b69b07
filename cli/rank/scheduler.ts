// What Slurm and mpirun tell a task about its job. Every task of a job comes to the same conclusions.
import { createHash } from "node:crypto";
import { type Address, parseAddress } from "../../lib/address";
import type { Environment } from "../../lib/settings";

/** The variables of Open MPI's mpirun, and of MPICH's. */
const MPIRUNS = [
  { rank: "OMPI_COMM_WORLD_RANK", size: "OMPI_COMM_WORLD_SIZE", localSize: "OMPI_COMM_WORLD_LOCAL_SIZE" },
  { rank: "PMI_RANK", size: "PMI_SIZE", localSize: "MPI_LOCALNRANKS" },
] as const;

/** Below the ports that Linux gives to outgoing connections. */
const PORTS = { first: 20_000, count: 12_000 };

export interface MeetingPoint {
  readonly job: string;
  /** Where the first task's coordinator is. */
  readonly address: Address;
}

/** `srun` may set MPICH's variables too, but never the local size. */
export function findMpirun(environment: Environment): (typeof MPIRUNS)[number] | undefined {
  return MPIRUNS.find(({ size, localSize }) => environment[size] && environment[localSize]);
}

/** Of a list in Slurm's notation, such as "gpu[07-09,12]-ib,login". */
export function firstHostOf(list: string): string {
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

/** Undefined if neither the scheduler nor `firstHost`, which may have a port, says where the first task runs. */
export function findMeetingPoint(
  environment: Environment,
  firstHost: string | undefined,
  job = jobName(environment),
): MeetingPoint | undefined {
  const host = firstHost ?? scheduledHost(environment);
  if (host === undefined) return undefined;
  const port = PORTS.first + (createHash("sha256").update(job).digest().readUInt32BE() % PORTS.count);
  return { job, address: parseAddress(/:\d+$/.test(host) ? host : `${host}:${port}`) };
}
