import { performance } from "node:perf_hooks";
import { formatRanks } from "../../lib/rank-list";
import { nextTurn, sleep } from "../../lib/timer";
import { warnerFor } from "../../services/rank/warnings";
import type { OutsideWork } from "./outside-work";
import type { Stage, VirtualRank } from "./virtual-rank";

/** How long virtual time stands still for a rank's own I/O or timers, which may in turn wait for another rank. */
const PATIENCE_MS = 30_000;
/** The same for a rank that awaits something unknown, such as a promise from outside the simulation. */
const BLIND_PATIENCE_MS = 1000;
/** Waiting turns the event loop for this long, and then sleeps. */
const SPIN_MS = 2;

/** Decides when virtual time may go on. */
export class Pacer {
  readonly #stage: Stage;
  readonly #outside: OutsideWork;
  /** Ranks that have worn out the patience. They hold nothing up until they await a call again. */
  readonly #givenUp = new Set<VirtualRank>();

  constructor(stage: Stage, outside: OutsideWork) {
    this.#stage = stage;
    this.#outside = outside;
  }

  /** Whether a rank is busy outside the simulation. Only a rank that has stirred can have become so. */
  get held(): boolean {
    const { stirred } = this.#stage;
    for (const rank of stirred) if (!this.#holds(rank)) stirred.delete(rank);
    return stirred.size > 0;
  }

  /** Resolves once no rank holds time up, or `isOver`. */
  async release(isOver: () => boolean): Promise<void> {
    const { stirred } = this.#stage;
    let holders = stirred.size;
    let changedMs = performance.now();
    let activeMs = changedMs;
    while (this.held && !isOver()) {
      const nowMs = performance.now();
      if (stirred.size !== holders) changedMs = nowMs;
      holders = stirred.size;
      if (nowMs === changedMs || this.#anyActive(stirred)) activeMs = nowMs;
      if (nowMs - activeMs > BLIND_PATIENCE_MS || nowMs - changedMs > PATIENCE_MS) return this.#giveUp();
      await (nowMs - changedMs < SPIN_MS ? nextTurn() : sleep(1));
    }
  }

  /** With nothing on the agenda: waits for as long as real work may put something there. False for a deadlock. */
  async awaitNews(): Promise<boolean> {
    const { agenda, ranks } = this.#stage;
    const unfinished = ranks.filter(({ endedAt }) => endedAt === undefined);
    const patienceMs = unfinished.some((rank) => rank.hasAbortableCall) ? BLIND_PATIENCE_MS : 0;
    let activeMs = performance.now();
    let warnAtMs = activeMs + PATIENCE_MS;
    for (let looked = false; agenda.nextTime === undefined && !this.held; looked = true) {
      const active = this.#anyActive(unfinished);
      if (active) activeMs = performance.now();
      else if (looked && performance.now() - activeMs >= patienceMs) return false;
      if (activeMs > warnAtMs) {
        warnAtMs = Infinity;
        this.#warnOfStandstill(unfinished);
      }
      await (looked ? sleep(1) : nextTurn());
    }
    return true;
  }

  #holds(rank: VirtualRank): boolean {
    if (rank.endedAt !== undefined) return false;
    const { awaitsCall } = rank;
    const requests = this.#outside.hasRequests(rank);
    if (awaitsCall && !requests) this.#givenUp.delete(rank);
    return (requests || !awaitsCall) && !this.#givenUp.has(rank);
  }

  #anyActive(ranks: Iterable<VirtualRank>): boolean {
    for (const rank of ranks) if (this.#outside.isBusy(rank)) return true;
    return false;
  }

  #warnOfStandstill(ranks: readonly VirtualRank[]): void {
    const busy = ranks.filter((rank) => this.#outside.isBusy(rank)).map(({ index }) => index);
    if (busy.length === 0) return;
    warnerFor(busy[0]!)(
      `no rank has gone on for ${PATIENCE_MS / 1000} s, and only real I/O or timers of ${formatRanks(busy)} ` +
        "keep this from being a deadlock: unref those that cannot end the wait",
    );
  }

  #giveUp(): void {
    const { stirred, agenda } = this.#stage;
    if (agenda.nextTime !== undefined && this.#anyActive(stirred)) {
      const [first] = stirred;
      warnerFor(first!.index)(
        `virtual time goes on after waiting ${PATIENCE_MS / 1000} s for real I/O or timers, so this run may not repeat`,
      );
    }
    for (const rank of stirred) this.#givenUp.add(rank);
    stirred.clear();
  }
}
