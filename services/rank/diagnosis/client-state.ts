import { CLIENT_WAKER } from "../../../lib/protocol";
import type { Snapshot } from "../../../proto/generated/rankwire/internal/v1/diagnosis";

/** What a rank knows of the gRPC clients that drive it. */
export interface ClientState {
  /**
   * "blocked": it has promised to do nothing until a call is answered. "running": it does not wait, or not for ever.
   * "unknown": it may wait for its unfinished calls, or may be at work on something else.
   */
  readonly activity: "blocked" | "running" | "unknown";
  /** Where a blocked client waits, if it has said. */
  readonly site: string;
  /** It has exited without calling Finalize. */
  readonly hasLeft: boolean;
}

/** Describes the client, in place of the gateway that makes calls for it. */
export function withClient(snapshot: Snapshot, { activity, site, hasLeft }: ClientState): Snapshot {
  return {
    ...snapshot,
    // The gateway makes a receive from a matched probe.
    waits: snapshot.waits.map((wait) => ({
      ...wait,
      name: wait.name === "mprobe" ? "recv" : wait.name,
      site,
    })),
    blocked: snapshot.blocked && activity !== "running",
    outside: activity === "blocked" ? [] : [CLIENT_WAKER],
    lost: false,
    clientLeft: hasLeft,
  };
}
