// With no launcher to stop them, the other ranks would wait out the join timeout for one that has failed already.
import { readSettings } from "../../lib/settings";

/** Joins the job as this process's `count` ranks, and fails it with `thrown`. */
export async function tellOfEarlyFailure(thrown: unknown, count = 1): Promise<void> {
  const settings = readSettings(process.env);
  if (settings.join || settings.coordinator === undefined) return;
  process.stderr.write("rankwire: joining the job, to stop its other ranks\n");
  const { joinJob } = await import("../../job/join.js");
  const abortAs = async (_: unknown, index: number): Promise<unknown> => {
    const rank = settings.rank === undefined ? undefined : settings.rank + index;
    const session = await joinJob({ ...settings, rank, listen: undefined, metricsListen: undefined });
    session.abort(1, thrown);
    return session.failed;
  };
  // If the job cannot form, there is nobody to tell.
  await Promise.allSettled(Array.from({ length: count }, abortAs));
}
