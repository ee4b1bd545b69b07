import type { Failure } from "../lib/errors";
import type { Place, Snapshot } from "../proto/generated/rankwire/internal/v1/diagnosis";
import { placesOf } from "../services/coordinator/core/diagnosis/scene";
import { explainStandstill } from "../services/coordinator/core/diagnosis/verdict";
import type { Session } from "../services/rank/session";

/**
 * The report that a real job would end with, for ranks of this thread that have all come to rest: no frame, timer
 * or I/O is left. Leave out the ranks that have failed. Undefined if no call explains it.
 */
export async function diagnoseStandstill(sessions: readonly Session[]): Promise<Failure | undefined> {
  const snapshotAll = (places: readonly Place[]): Promise<Snapshot[]> =>
    Promise.all(sessions.map(({ reporter }) => reporter.snapshot(places)));
  const snapshots = await snapshotAll(placesOf(await snapshotAll([])));
  return explainStandstill(sessions[0]?.roster.members.length ?? 0, snapshots);
}
