// With no launcher to stop them, the other ranks would wait out the join timeout for one that has failed already.
import { findHost, installHost } from "../../job/host";
import { readSettings } from "../../lib/settings";

/** Call it before the program loads. The result passes on an error that the program threw before it joined. */
export function watchForEarlyFailure(): (thrown: unknown) => Promise<void> {
  // `serve` starts its program ranks under the launcher, which sees to this itself.
  if (findHost()) return () => Promise.resolve();
  let hasJoined = false;
  installHost({
    joining: () => (hasJoined = true),
    finalized: () => undefined,
    report: (text) => process.stderr.write(`rankwire: ${text}\n`),
  });
  return async (thrown) => {
    const settings = readSettings(process.env);
    if (hasJoined || settings.join || settings.coordinator === undefined) return;
    process.stderr.write("rankwire: joining the job, to stop its other ranks\n");
    const { joinJob } = await import("../../job/join.js");
    // If the job cannot form, there is nobody to tell.
    const session = await joinJob(settings).catch(() => undefined);
    session?.abort(1, thrown);
    await session?.failed;
  };
}
