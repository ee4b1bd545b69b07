import type { Failure } from "../../../lib/errors";
import { readSettings } from "../../../lib/settings";
import type {
  JobFailed,
  Member,
  RankFailed,
  Resume,
  Roster,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { Attendee, RankRequest } from "./attendee";
import { formatSeconds } from "./diagnosis/wording";
import type { Applicant } from "./lobby";
import type { After } from "./watch";

const TICKS_PER_LEASE = 10;
/** A rank may take one lease to notice that the old coordinator is gone, and gets another to come. */
const PATIENCE_LEASES = 2;

/** What is known of a job apart from its ranks' own requests. */
export interface History {
  readonly roster: Roster;
  /** In the order in which they were announced. */
  readonly failures: readonly RankFailed[];
  readonly epoch: number;
}

export interface Returned {
  readonly attendee: Attendee;
  /** Undefined if the rank's roster never reached it. */
  readonly resume: Resume | undefined;
  /** What it has sent since. */
  readonly requests: RankRequest[];
  /** The latest epoch that it has confirmed. */
  epoch: number;
}

export interface GatheredHistory extends History {
  readonly returned: ReadonlyMap<number, Returned>;
  /** The ranks that have failed in the meantime. */
  readonly lost: ReadonlyMap<number, Failure>;
}

interface GatheringParts {
  readonly after: After;
  readonly onGathered: (gathered: GatheredHistory) => void;
  readonly onFailed: (failure: JobFailed) => void;
}

export function isSameMember(a: Member | undefined, b: Member | undefined): boolean {
  return a?.address === b?.address && a?.process === b?.process && a?.host === b?.host;
}

/**
 * The ranks of a running job, as they come back to a coordinator that does not know it. Any of them may hold an
 * answer that the others still wait for, so nothing is decided until each has come back or counts as dead.
 */
export class Gathering {
  roster: Roster;
  #failures: readonly RankFailed[];
  #epoch: number;
  readonly #parts: GatheringParts;
  readonly #leaseSeconds: number;
  readonly #returned = new Map<number, Returned>();
  readonly #lost = new Map<number, Failure>();
  /** The tick in which each rank was last heard. */
  readonly #heard = new Map<number, number>();
  /** The ranks that have neither confirmed the epoch nor failed. */
  #awaited = new Set<number>();
  #ticks = 0;
  #cancelTimer: (() => void) | undefined;
  #isOver = false;

  constructor({ roster, failures, epoch }: History, parts: GatheringParts) {
    this.roster = roster;
    this.#failures = failures;
    this.#epoch = epoch + 1;
    this.#parts = parts;
    this.#leaseSeconds = (roster.vigilance ?? readSettings({})).leaseSeconds;
    this.#recount();
    this.#schedule();
  }

  get awaited(): number[] {
    return [...this.#awaited];
  }

  /** False if the job has no such rank. */
  admit(attendee: Attendee, resume: Resume): boolean {
    const { roster, failures, epoch } = resume as History;
    const { rank } = roster;
    const known = this.roster.members[rank];
    if (this.#lost.has(rank) || (known && !isSameMember(known, roster.members[rank]))) return false;
    const before = [this.roster, this.#failures, this.#epoch];
    // All hear of growths and failures in one order, so the longest list holds the others.
    if (roster.members.length > this.roster.members.length) this.roster = roster;
    if (failures.length > this.#failures.length) this.#failures = failures;
    // A rank that has lost a line to this very gathering knows its epoch already, and raises it once more.
    this.#epoch = Math.max(this.#epoch, epoch + 1);
    this.#enrol(rank, attendee, resume);
    if ([this.roster, this.#failures, this.#epoch].every((now, index) => now === before[index])) return true;
    this.#recount();
    for (const other of this.#awaited) this.#callRoll(other);
    return true;
  }

  /** Gives the rank of a candidate that is in the roster, and has not heard so. */
  adopt({ attendee, member }: Applicant): number | undefined {
    const rank = this.awaited.find(
      (rank) => !this.#returned.has(rank) && isSameMember(this.roster.members[rank], member),
    );
    if (rank !== undefined) this.#enrol(rank, attendee, undefined);
    return rank;
  }

  onRequest(rank: number, request: RankRequest, from: Attendee): void {
    const returned = this.#returned.get(rank);
    if (this.#isOver || returned?.attendee !== from) return;
    this.#heard.set(rank, this.#ticks);
    if (request.$case === "present") {
      returned.epoch = request.value.epoch;
      if (returned.epoch === this.#epoch) this.#awaited.delete(rank);
      this.#conclude();
    } else if (request.$case === "detach") {
      this.#returned.delete(rank);
      this.#recount();
    } else if (request.$case === "abort" && !this.#hasFailed(rank)) this.fail({ rank, ...request.value });
    else returned.requests.push(request);
  }

  onClosed(rank: number, from: Attendee): void {
    if (this.#returned.get(rank)?.attendee === from) this.#lose(rank, "ended before the job did");
  }

  /** The rank computes, and will come once it yields. */
  renew(rank: number): void {
    if (this.#awaited.has(rank)) this.#heard.set(rank, this.#ticks);
  }

  fail(failure: JobFailed): void {
    if (this.#isOver) return;
    this.#end();
    this.#parts.onFailed(failure);
    for (const { attendee } of this.#returned.values()) attendee.send({ $case: "jobFailed", value: failure });
  }

  #enrol(rank: number, attendee: Attendee, resume: Resume | undefined): void {
    this.#returned.set(rank, { attendee, resume, requests: [], epoch: 0 });
    this.#heard.set(rank, this.#ticks);
    if (!this.#hasFailed(rank)) this.#awaited.add(rank);
    this.#callRoll(rank);
  }

  #hasFailed(rank: number): boolean {
    return this.#lost.has(rank) || this.#failures.some((failure) => failure.rank === rank);
  }

  #recount(): void {
    const isAwaited = (rank: number): boolean =>
      this.#returned.get(rank)?.epoch !== this.#epoch && !this.#hasFailed(rank);
    this.#awaited = new Set([...this.roster.members.keys()].filter(isAwaited));
  }

  #callRoll(rank: number): void {
    const value = { epoch: this.#epoch, number: 0, forget: [] };
    this.#returned.get(rank)?.attendee.send({ $case: "rollCall", value });
  }

  #schedule(): void {
    const leaseSeconds = this.#leaseSeconds;
    this.#cancelTimer = this.#parts.after(leaseSeconds / TICKS_PER_LEASE, () => {
      this.#ticks++;
      this.#schedule();
      // It also shows those who are here that the coordinator lives.
      for (const rank of this.#returned.keys()) this.#callRoll(rank);
      const patience = formatSeconds(PATIENCE_LEASES * leaseSeconds);
      for (const rank of this.awaited) {
        if (this.#ticks - (this.#heard.get(rank) ?? 0) >= PATIENCE_LEASES * TICKS_PER_LEASE)
          this.#lose(rank, `did not come back within ${patience} after the coordinator had been away`);
      }
    });
  }

  #lose(rank: number, what: string): void {
    if (this.#isOver || this.#hasFailed(rank)) return;
    const { host, node } = this.roster.members[rank]!;
    const detail = `rank ${rank} on ${host}${node === host ? "" : ` (node ${node})`} ${what}`;
    const cause = { code: "MPI_ERR_PROC_FAILED", detail };
    this.#lost.set(rank, cause);
    this.#awaited.delete(rank);
    // A few ranks that come back alone may be those that the job has long gone on without.
    const isMinority = 2 * this.#lost.size > this.roster.members.length - this.#failures.length;
    if (!this.roster.faultTolerant) this.fail({ rank, cause, report: "" });
    else if (isMinority) {
      const why = `${detail}, and a job goes on at a new coordinator only with at least half of its ranks`;
      this.fail({ rank, cause: { ...cause, detail: why }, report: "" });
    } else this.#conclude();
  }

  #conclude(): void {
    if (this.#awaited.size > 0) return;
    this.#end();
    this.#parts.onGathered({
      roster: this.roster,
      failures: this.#failures,
      epoch: this.#epoch,
      returned: this.#returned,
      lost: this.#lost,
    });
  }

  #end(): void {
    this.#isOver = true;
    this.#cancelTimer?.();
  }
}
