import type { Failure } from "../../../lib/errors";
import type { Member, Vigilance } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { Place, Poll, Pulse, Stack } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import { Round } from "./diagnosis/round";
import { keyOfPlace, placesOf, Scene } from "./diagnosis/scene";
import { findDeadlock, findDesertion, findDisagreement } from "./diagnosis/verdict";
import { CutLinks } from "./diagnosis/wait-graph";
import { formatSeconds } from "./diagnosis/wording";
import { Vitals } from "./vitals";

export type After = (seconds: number, expire: () => void) => () => void;

/** A lease spans at least this many rounds, so that one late answer never ends it. */
const ROUNDS_PER_LEASE = 10;
const SHORTEST_ROUND_SECONDS = 0.01;
/** A deadlock's report waits this long for the other ranks to come to rest, so that it shows all who are in it. */
const SETTLING_ROUNDS = 4;

/** What the watch can do to its job. */
export interface Watched {
  readonly members: readonly Member[];
  /** The ranks beyond this have joined later. */
  readonly worldSize: number;
  readonly failed: ReadonlyMap<number, Failure>;
  poll(rank: number, poll: Poll): void;
  warn(rank: number, text: string): void;
  revoke(context: number, members: readonly number[], cause: Failure): void;
  /** One rank is to blame, and a fault-tolerant job goes on without it. */
  lose(rank: number, cause: Failure): void;
  fail(cause: Failure): void;
}

/** Polls a job's ranks in rounds, and at the end of each decides who is dead, stuck or late. */
export class JobWatch {
  readonly #job: Watched;
  readonly #vigilance: Vigilance;
  readonly #after: After;
  readonly #roundSeconds: number;
  readonly #vitals: Vitals[];
  readonly #cutLinks = new CutLinks();
  #number = 0;
  #settlingRounds = 0;
  #latest: Round | undefined;
  /** What this round's polls ask about. */
  #places: Place[] = [];
  #nextWarningSeconds: number;
  /** Those who asked for a detailed round, by the number of the round that answers them. */
  #onlookers: { readonly due: number; readonly show: (round: Round | undefined) => void }[] = [];
  #cancelTimer: (() => void) | undefined;

  constructor(job: Watched, vigilance: Vigilance, after: After) {
    this.#job = job;
    this.#vigilance = vigilance;
    this.#after = after;
    const { pollSeconds, leaseSeconds, warningSeconds } = vigilance;
    this.#roundSeconds = Math.max(
      Math.min(pollSeconds, leaseSeconds / ROUNDS_PER_LEASE) || 0,
      SHORTEST_ROUND_SECONDS,
    );
    this.#nextWarningSeconds = warningSeconds;
    this.#vitals = job.members.map(() => new Vitals());
    this.#schedule();
  }

  onGrowth(): void {
    const since = { heardRound: this.#number, activeRound: this.#number };
    while (this.#vitals.length < this.#job.members.length)
      this.#vitals.push(Object.assign(new Vitals(), since));
  }

  onPulse(rank: number, pulse: Pulse): void {
    if (pulse.snapshot) pulse.snapshot.rank = rank;
    this.#vitals[rank]!.onPulse(this.#number, pulse);
  }

  onRenewal(rank: number, recent: readonly string[], stack?: Stack): void {
    Object.assign(this.#vitals[rank]!, { heardRound: this.#number, recent }, stack && { stack });
  }

  disturb(rank: number): void {
    this.#vitals[rank]?.disturb();
  }

  /** Whom `rank` waited for when it was last seen, if it had made no progress. */
  lastWaitOf(rank: number): string | undefined {
    return this.#latest?.describeWaitOf(rank);
  }

  /** Takes two rounds: the first finds the collectives that the second asks about. Undefined if the job ends. */
  inspect(): Promise<Round | undefined> {
    return new Promise((show) => this.#onlookers.push({ due: this.#number + 2, show }));
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    for (const { show } of this.#onlookers.splice(0)) show(undefined);
  }

  #schedule(): void {
    this.#cancelTimer = this.#after(this.#roundSeconds, () => this.#endRound());
  }

  #endRound(): void {
    const { members, failed, worldSize } = this.#job;
    const snapshots = this.#vitals.flatMap((vitals, rank) =>
      failed.has(rank) ? [] : (vitals.snapshotOf(this.#number) ?? []),
    );
    const scene = new Scene(members.length, snapshots, new Set(failed.keys()), worldSize);
    const timing = { roundSeconds: this.#roundSeconds, leaseSeconds: this.#vigilance.leaseSeconds };
    const round = (this.#latest = new Round(this.#number, timing, scene, this.#vitals));
    for (const { due, show } of this.#onlookers) if (due <= this.#number) show(round);
    this.#onlookers = this.#onlookers.filter(({ due }) => due > this.#number);

    this.#schedule();
    // One finding a round, as each changes what the snapshots mean.
    if (!this.#expireLease(round) && !this.#cutLink(round) && !this.#convict(round)) this.#warn(round);
    if (this.#cancelTimer === undefined) return;

    this.#number++;
    const detailed = this.#onlookers.length > 0 || round.stalled.length > 0;
    this.#places = placesOf(snapshots);
    const poll = { detailed, places: this.#places };
    this.#vitals.forEach((vitals, rank) => {
      if (!failed.has(rank) && vitals.ask(this.#number)) this.#job.poll(rank, poll);
    });
  }

  #expireLease(round: Round): boolean {
    const { leaseSeconds } = this.#vigilance;
    const expired = round.scene.ranks().filter((rank) => round.silentSeconds(rank) >= leaseSeconds);
    for (const rank of expired) {
      const detail =
        `rank ${rank} on ${this.#job.members[rank]!.host} has been silent for ${formatSeconds(leaseSeconds)}: ` +
        "it is frozen or cut off. If it is only starved of CPU, raise RANKWIRE_LEASE_SECONDS";
      this.#job.lose(rank, { code: "MPI_ERR_PROC_FAILED", detail });
    }
    return expired.length > 0;
  }

  #cutLink({ scene }: Round): boolean {
    const { leaseSeconds } = this.#vigilance;
    const cut = this.#cutLinks.update(scene, leaseSeconds / this.#roundSeconds);
    if (cut === undefined) return false;
    const name = (rank: number): string => `rank ${rank} at ${this.#job.members[rank]!.address}`;
    const detail =
      `nothing from ${name(cut.sender)} has reached ${name(cut.receiver)} for ${formatSeconds(leaseSeconds)}, ` +
      "though both run: the network between them is cut";
    this.#job.lose(cut.suspect, { code: "MPI_ERR_PROC_FAILED", detail });
    return true;
  }

  #convict(round: Round): boolean {
    const { scene, stalled } = round;
    if (stalled.length === 0 || !this.#hasAskedAbout(round)) return false;
    const disagreement = findDisagreement(scene);
    if (disagreement) {
      const { context, cause } = disagreement;
      this.#job.revoke(context, scene.members(context), cause);
      return true;
    }
    const isSteady = (rank: number): boolean => this.#vitals[rank]!.isSteady;
    const cause = this.#vigilance.tolerateDeadlock
      ? undefined
      : (findDesertion(scene, isSteady) ?? this.#settledDeadlock(round, isSteady));
    if (cause) this.#job.fail(cause);
    return cause !== undefined;
  }

  /** If a rank missed the last round, nobody was asked about the call it waits in, and all would seem absent from it. */
  #hasAskedAbout({ scene, stalled }: Round): boolean {
    const asked = new Set(this.#places.map(keyOfPlace));
    return placesOf(stalled.map((rank) => scene.snapshots.get(rank)!)).every((place) =>
      asked.has(keyOfPlace(place)),
    );
  }

  #settledDeadlock(
    { scene, describeAbsent }: Round,
    isSteady: (rank: number) => boolean,
  ): Failure | undefined {
    const cause = findDeadlock(scene, isSteady, describeAbsent);
    if (cause === undefined || scene.ranks().every(isSteady)) return cause;
    return ++this.#settlingRounds > SETTLING_ROUNDS ? cause : undefined;
  }

  /** Each warning of one wait comes after twice as long as the one before. */
  #warn(round: Round): void {
    const { warningSeconds } = this.#vigilance;
    const longest = round.stalled.reduce((most, rank) => Math.max(most, round.quietSeconds(rank)), 0);
    if (longest < warningSeconds) this.#nextWarningSeconds = warningSeconds;
    if (warningSeconds <= 0 || longest < this.#nextWarningSeconds) return;
    const waiters = round.stalled.filter((rank) => round.quietSeconds(rank) >= longest / 2);
    if (round.areAtRest(waiters)) return;
    this.#nextWarningSeconds = 2 * longest;
    this.#job.warn(waiters[0]!, round.describeLongWait(waiters, longest));
  }
}
