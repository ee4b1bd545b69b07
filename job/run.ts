import { readSettings } from "../lib/settings";
import type { Communicator } from "../services/rank/api/communicator";
import type { Session } from "../services/rank/session";
import { joinJob } from "./join";

/** The communicator of all ranks, as `init` gives it. */
export type World = Communicator & {
  /** MPI_Finalize: waits for every rank to call it, and then leaves the job. */
  finalize(): Promise<void>;
};

async function exitOnFailure(session: Session): Promise<never> {
  const { cause, exitCode, rank, report } = await session.failed;
  const own = rank === session.world.rank;
  process.stderr.write(`${own && report ? report : (cause?.detail ?? "")}\n`);
  process.exit(own ? (exitCode ?? 1) : 1);
}

/** Joins the job, runs the program and finalizes. If the program throws, the whole job ends. */
export async function run<T>(program: (world: Communicator) => T | Promise<T>): Promise<T> {
  const session = await joinJob(readSettings(process.env));
  const exit = exitOnFailure(session);
  try {
    const result = await program(session.world);
    await session.finalize();
    return result;
  } catch (error) {
    session.abort(1, error);
    return exit;
  }
}

/** MPI_Init, for embedding a rank in a server. */
export async function init(): Promise<World> {
  const session = await joinJob(readSettings(process.env));
  return Object.assign(session.world, { finalize: () => session.finalize() });
}
