import { formatRanks } from "../../../../lib/rank-list";
import type { RankStatus, Snapshot, Stack } from "../../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { Vitals } from "../vitals";
import type { Scene } from "./scene";
import { awaitedRanks, lateRanks } from "./wait-graph";
import { formatSeconds, Wording } from "./wording";

/** A lease thread has spoken up by this share of the lease. */
const SILENT_SHARE = 0.4;
/** A rank that makes progress is a straggler if its event loop works this much more than the median's. */
const STRAGGLER_BUSY_MARGIN = 0.3;

interface Timing {
  readonly roundSeconds: number;
  readonly leaseSeconds: number;
}

interface Readings {
  readonly silentSeconds: number;
  readonly quietSeconds: number;
  readonly overdueSeconds: number;
  readonly busy: number;
  readonly recent: readonly string[];
  readonly stack: Stack | undefined;
}

/** The program awaits a call, or else awaits something of which there is no trace. */
function isWaiting({ finalized, waits, outside }: Snapshot): boolean {
  return !finalized && (waits[0]?.awaited === true || outside.length === 0);
}

/** The state of a job at the end of one round of polls. */
export class Round {
  readonly scene: Scene;
  /** The ranks that wait, and have made no progress since their poll before. */
  readonly stalled: readonly number[];
  readonly #readings: readonly Readings[];
  readonly #leaseSeconds: number;
  readonly #wording: Wording;

  constructor(
    number: number,
    { roundSeconds, leaseSeconds }: Timing,
    scene: Scene,
    vitals: readonly Vitals[],
  ) {
    this.scene = scene;
    this.#leaseSeconds = leaseSeconds;
    this.#readings = vitals.map((rank) => ({
      // Rounded up, so that a lease ends within its time and not after it.
      silentSeconds: (number + 1 - rank.heardRound) * roundSeconds,
      quietSeconds: (number - rank.activeRound) * roundSeconds,
      overdueSeconds: rank.overdueRounds(number) * roundSeconds,
      busy: rank.busy,
      recent: rank.recent,
      stack: rank.stack,
    }));
    this.stalled = [...scene.snapshots.values()]
      .filter((snapshot) => isWaiting(snapshot) && this.quietSeconds(snapshot.rank) > 0)
      .map(({ rank }) => rank);
    this.#wording = new Wording(scene, this.describeAbsent);
  }

  silentSeconds(rank: number): number {
    return this.#readings[rank]!.silentSeconds;
  }

  quietSeconds(rank: number): number {
    return this.#readings[rank]!.quietSeconds;
  }

  readonly describeAbsent = (rank: number): string => {
    const { silentSeconds, overdueSeconds, recent, stack } = this.#readings[rank]!;
    if (this.#isSilent(rank)) return `silent for ${formatSeconds(silentSeconds)}, frozen or cut off`;
    if (overdueSeconds === 0) return "running";
    const place = stack?.frames[0] === undefined ? "" : `, at ${stack.frames[0]}`;
    const after = recent.length > 0 ? `, last seen after ${recent.at(-1)!}` : "";
    return `has not yielded for ${formatSeconds(overdueSeconds)} (computing, or at a breakpoint)${place}${after}`;
  };

  /** For a wait that proves nothing: who waits, who is late, and what each is doing. */
  describeLongWait(waiters: readonly number[], seconds: number): string {
    const late = lateRanks(this.scene, waiters);
    const headline =
      `${formatRanks(waiters)} ${waiters.length === 1 ? "has" : "have"} waited ${formatSeconds(seconds)}` +
      (late.length > 0 ? `; ${formatRanks(late)} ${late.length === 1 ? "is" : "are"} late` : "");
    return [headline, ...this.#wording.lines([...new Set([...late, ...waiters])])].join("\n");
  }

  /** They wait only for servers that have no request to pass on. */
  areAtRest(waiters: readonly number[]): boolean {
    const late = lateRanks(this.scene, waiters);
    return late.length > 0 && late.every((rank) => this.scene.snapshots.get(rank)?.resting);
  }

  describeWaitOf(rank: number): string | undefined {
    if (!this.stalled.includes(rank) || lateRanks(this.scene, [rank]).length === 0) return undefined;
    return this.describeLongWait([rank], this.quietSeconds(rank));
  }

  stragglers(): number[] {
    const { scene } = this;
    const waiters = [...scene.snapshots.values()].filter(isWaiting).map(({ rank }) => rank);
    const late = lateRanks(scene, waiters).filter((rank) => !scene.snapshots.get(rank)?.finalized);
    if (late.length > 0 || waiters.length === 0) return late;
    // A rank that computes in short steps answers from within a call, like those that waited for it.
    const busy = (rank: number): number => this.#readings[rank]!.busy;
    const median = waiters.map(busy).sort((a, b) => a - b)[(waiters.length - 1) >> 1]!;
    return waiters.filter((rank) => busy(rank) >= median + STRAGGLER_BUSY_MARGIN);
  }

  statusOf(rank: number): Omit<RankStatus, "host"> {
    const { quietSeconds, overdueSeconds, busy, recent, stack } = this.#readings[rank]!;
    return {
      rank,
      state: this.#stateOf(rank),
      seconds: overdueSeconds || quietSeconds,
      busy: overdueSeconds > 0 ? Number(!this.#isSilent(rank)) : busy,
      doing: [this.#wording.doing(rank), this.#wording.unreceived(rank)].filter(Boolean).join("; "),
      waitsFor: [...awaitedRanks(this.scene, rank)],
      recent: [...recent],
      stack: overdueSeconds > 0 ? stack : this.scene.snapshots.get(rank)?.stack,
    };
  }

  #isSilent(rank: number): boolean {
    return this.silentSeconds(rank) > SILENT_SHARE * this.#leaseSeconds;
  }

  #stateOf(rank: number): string {
    if (this.#readings[rank]!.overdueSeconds > 0) return this.#isSilent(rank) ? "silent" : "computing";
    const snapshot = this.scene.snapshots.get(rank);
    if (snapshot?.finalized) return "finalized";
    if (!snapshot || this.quietSeconds(rank) === 0) return "running";
    return snapshot.waits[0]?.awaited ? "waiting" : "idle";
  }
}
