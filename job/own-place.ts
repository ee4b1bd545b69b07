// A rank is in its job once. The coordinator would take a second join for a stray process, and say so; only the
// process itself can tell that the program has called `run` or `init` while it is still in the job.
import { MpiError } from "../lib/errors";
import type { Settings } from "../lib/settings";
import type { Session } from "../services/rank/session";
import { claimPlace } from "./inherited-place";

/** The call by which a program joins. */
export type JoiningCall = "run" | "init";

interface Place {
  readonly entry: JoiningCall;
  readonly name: string;
  isHeld(): boolean;
}

/** It is found through a registered symbol, so that every copy of the package in this thread shares it. */
const PLACE = Symbol.for("rankwire.place.v1");

const ADVICE: Record<JoiningCall, string> = {
  run: "pass on the world that run() gave its function",
  init: "use the world that init() gives, or call finalize() first",
};

/** Calls `join`, unless this thread already is that rank of that job. */
export async function takePlace(
  entry: JoiningCall,
  { coordinator, job, rank }: Settings,
  join: () => Promise<Session>,
): Promise<Session> {
  // With no coordinator, each call makes a job of its own.
  if (coordinator === undefined) return join();
  const thread = globalThis as { [PLACE]?: Place | undefined };
  const name = JSON.stringify([coordinator, job, rank]);
  const last = thread[PLACE];
  if (last?.name === name && last.isHeld()) {
    throw new MpiError(
      "MPI_ERR_OTHER",
      `${entry}() was called while this rank is already in the job, by ${last.entry}(): ${ADVICE[last.entry]}`,
    );
  }
  claimPlace(process.env);
  const session = await join();
  thread[PLACE] = { entry, name, isHeld: () => session.phase === "running" && !session.failure };
  return session;
}
