import type { MpiError } from "../../../lib/errors";
import type { Settings } from "../../../lib/settings";
import type { Clock, PollKind } from "../ports/clock";
import type { Roster } from "../ports/control";
import type { Channel } from "./channel";
import type { CoordinatorClient } from "./coordinator-client";
import type { Operations } from "./operations";

/** What a call may know of the rank that it runs on, and ask of it. Messages go through a `Channel`. */
export interface LocalRank {
  /** In the world. */
  readonly rank: number;
  readonly roster: Readonly<Roster>;
  readonly settings: Settings;
  readonly clock: Clock;
  /** Some peers can read a shared array where it lies. */
  readonly sharesMemory: boolean;
  /** The world ranks that a fault-tolerant job goes on without, in the order of their deaths. */
  readonly failedPeers: ReadonlyMap<number, MpiError>;
  /** The contexts that are not freed. */
  readonly channels: Pick<ReadonlySet<number>, "has">;
  readonly operations: Pick<Operations, "start" | "continueInBackground" | "observer" | "journal">;
  readonly coordinator: Pick<CoordinatorClient, "agree" | "expel" | "whileNewcomersWait">;
  /** Shows the user one line that is no error. */
  warn(message: string, kind?: "warning" | "note"): void;
  /** `members` are world ranks, and this rank is `members[rank]`. */
  openChannel(context: number, name: string, members: readonly number[], rank: number): Channel;
  /** After a poll that found nothing, lets other work advance: the longer, the more misses in a row. */
  backOff(kind: PollKind): Promise<void>;
  resetBackOff(kind: PollKind): void;
}
