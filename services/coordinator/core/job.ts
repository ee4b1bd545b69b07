import { type Failure, messageOf } from "../../../lib/errors";
import { MAX_RANKS } from "../../../lib/protocol";
import { appendGrowth, foundingSize } from "../../../lib/roster";
import type {
  Abort,
  Agree,
  Decision,
  Growth,
  JobFailed,
  Member,
  RenewRequest,
  Resume,
  Roster,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus, Poll } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import { Agreements } from "./agreements";
import type { Attendee, RankEvent, RankRequest } from "./attendee";
import { ContextAllocator } from "./context-allocator";
import { FinalCheck } from "./final-check";
import { type GatheredHistory, type History, isSameMember } from "./gathering";
import type { Applicant } from "./lobby";
import { malformation } from "./malformed";
import { RollCalls } from "./roll-calls";
import { type After, JobWatch, type Watched } from "./watch";

interface JobParts {
  readonly after: After;
  /** From now on, this line's requests are the job's. */
  readonly onEnrolled: (attendee: Attendee, rank: number) => void;
  readonly hasNewcomers: () => boolean;
  readonly takeNewcomers: (most: number) => readonly Applicant[];
  readonly onRankFailed: (rank: number, cause: Failure) => void;
  /** A rank that lives has given up its line. */
  readonly onDetached: () => void;
  readonly onEnd: (failure: JobFailed | undefined) => void;
}

/** A job from its roster to its end. */
export class Job implements Watched {
  readonly roster: Roster;
  readonly worldSize: number;
  /** The ranks that a fault-tolerant job goes on without. */
  readonly failed = new Map<number, Failure>();
  readonly #attendees = new Map<number, Attendee>();
  readonly #parts: JobParts;
  readonly #epoch: number;
  readonly #contexts: ContextAllocator;
  readonly #revoked = new Set<number>();
  readonly #agreements: Agreements;
  readonly #rollCalls = new RollCalls((callFor) => {
    const live = [...this.members.keys()].filter((rank) => !this.failed.has(rank));
    for (const rank of live)
      this.#attendees.get(rank)?.send({ $case: "rollCall", value: { ...callFor(rank), epoch: this.#epoch } });
    return live;
  });
  readonly #finalCheck = new FinalCheck();
  readonly #watch: JobWatch | undefined;
  /** The ranks that have neither finalized nor failed. */
  readonly #working: Set<number>;
  #ended = false;

  /** `welcome` or `restore` must follow. */
  constructor({ roster, failures, epoch }: History, parts: JobParts) {
    this.roster = { ...roster };
    this.worldSize = foundingSize(roster);
    this.#parts = parts;
    this.#epoch = epoch;
    for (const { rank, cause = { code: "MPI_ERR_PROC_FAILED", detail: "" } } of failures)
      this.failed.set(rank, cause);
    this.#working = new Set([...roster.members.keys()].filter((rank) => !this.failed.has(rank)));
    const onDecided = (requestIds: ReadonlyMap<number, number>): void => {
      if (roster.isResumable) this.#rollCalls.onDecided(requestIds);
    };
    this.#contexts = new ContextAllocator(epoch, onDecided);
    this.#agreements = new Agreements({
      size: this.worldSize,
      failed: this.failed,
      newContext: () => this.#contexts.fresh(),
      grow: (request, members) => this.#grow(request, members),
      answer: (rank, value) => this.#tell(rank, { $case: "agreed", value }),
      onDecided,
    });
    const after: After = (seconds, expire) => parts.after(seconds, () => this.#contain(expire));
    this.#watch = roster.vigilance && new JobWatch(this, roster.vigilance, after);
  }

  get members(): readonly Member[] {
    return this.roster.members;
  }

  /** Enrols the last ranks of the roster. */
  welcome(attendees: readonly Attendee[]): void {
    const first = this.members.length - attendees.length;
    attendees.forEach((attendee, index) => this.#enrol(first + index, attendee, undefined));
  }

  /** Goes on where an earlier coordinator stopped. Whatever that has told any rank, the others are told too. */
  restore({ returned, lost }: GatheredHistory): void {
    this.#contain(() => {
      for (const [rank, { attendee, resume }] of returned) this.#enrol(rank, attendee, resume);
      const live = [...returned].filter(([rank]) => !this.failed.has(rank));
      for (const [rank, { resume }] of live) {
        for (const { context, cause } of resume?.revocations ?? [])
          this.revoke(context, [...returned.keys()], cause);
        for (const decision of resume?.decisions ?? []) this.#recall(rank, decision);
      }
      for (const [rank, cause] of lost) this.lose(rank, cause);
      for (const [rank, { requests }] of live) for (const request of requests) this.onRequest(rank, request);
    });
  }

  /** Ends this object's part with no outcome, and has the ranks come back on new lines. */
  disband(): History {
    this.#ended = true;
    this.#watch?.stop();
    this.#tellAll({ $case: "regather", value: {} });
    const failures = [...this.failed].map(([rank, cause]) => ({ rank, cause }));
    return { roster: this.roster, failures, epoch: this.#epoch };
  }

  /** Why the rank with this roster cannot come back. */
  whyOut({ rank, members }: Roster): string | undefined {
    if (isSameMember(this.members[rank], members[rank])) return this.failed.get(rank)?.detail;
    return `job "${this.roster.job}" has gone on without this rank`;
  }

  /** Tells the rank what it does not know yet. */
  #enrol(rank: number, attendee: Attendee, known: Resume | undefined): void {
    this.#attendees.set(rank, attendee);
    this.#parts.onEnrolled(attendee, rank);
    const cause = this.failed.get(rank);
    if (cause) return attendee.send({ $case: "jobFailed", value: { rank, cause, report: "" } });
    if (known === undefined) {
      // A newcomer may be the only rank left to tell the next coordinator which context IDs are spent.
      if (this.#epoch > 0)
        attendee.send({ $case: "rollCall", value: { epoch: this.#epoch, number: 0, forget: [] } });
      attendee.send({ $case: "roster", value: { ...this.roster, rank } });
    } else {
      for (const value of this.roster.growths.slice(known.roster!.growths.length))
        attendee.send({ $case: "growth", value });
    }
    const heard = new Set(known?.failures.map((failure) => failure.rank));
    for (const [other, cause] of this.failed)
      if (!heard.has(other)) attendee.send({ $case: "rankFailed", value: { rank: other, cause } });
  }

  #recall(rank: number, decision: Decision): void {
    const [request, answer] = [decision.request?.message, decision.answer?.message];
    if (request?.$case === "agree" && answer?.$case === "agreed")
      this.#agreements.onAgree(rank, request.value, answer.value);
    else if (request?.$case === "allocateContext" && answer?.$case === "contextAllocated")
      this.#contexts.allocate(rank, request.value, answer.value.context);
  }

  #grow({ context: parent, sequence }: Agree, members: readonly number[]): Growth {
    const earlier = this.roster.growths.find((one) => one.parent === parent && one.sequence === sequence);
    if (earlier) return earlier;
    const first = this.members.length;
    const taken = this.#parts.takeNewcomers(MAX_RANKS - first);
    const ranks = taken.map((_, index) => first + index);
    const newcomers = taken.map(({ member }) => member);
    const growth = {
      parent,
      sequence,
      context: this.#contexts.fresh(),
      team: [...members, ...ranks],
      newcomers,
    };
    if (taken.length === 0) return growth;
    this.#tellAll({ $case: "growth", value: growth });
    appendGrowth(this.roster, growth);
    for (const rank of ranks) this.#working.add(rank);
    this.#watch?.onGrowth();
    this.welcome(taken.map(({ attendee }) => attendee));
    return growth;
  }

  onRequest(rank: number, request: RankRequest): void {
    if (this.#ended || this.failed.has(rank)) return;
    const fault = malformation(request, this.members.length);
    if (fault === undefined) return this.#contain(() => this.#serve(rank, request));
    const detail = `rank ${rank} sent the coordinator a malformed ${request.$case}: ${fault}`;
    this.fail({ code: "MPI_ERR_INTERN", detail });
  }

  /** Whatever one job's ranks send, the coordinator's other jobs go on. */
  #contain(act: () => void): void {
    try {
      act();
    } catch (thrown) {
      this.fail({
        code: "MPI_ERR_INTERN",
        detail: `the coordinator cannot follow this job: ${messageOf(thrown)}`,
      });
    }
  }

  #serve(rank: number, request: RankRequest): void {
    switch (request.$case) {
      case "allocateContext": {
        const value = {
          requestId: request.value.requestId,
          context: this.#contexts.allocate(rank, request.value),
        };
        return this.#tell(rank, { $case: "contextAllocated", value });
      }
      case "revoke": {
        const { context, members, cause } = request.value;
        const others = members.filter((member) => member !== rank);
        return this.revoke(context, others, cause);
      }
      case "abort":
        return this.#abort(rank, request.value);
      case "peerLost":
        return request.value.cause && this.lose(request.value.rank, request.value.cause);
      case "pulse":
        return this.#watch?.onPulse(rank, request.value);
      case "agree":
        return this.#agreements.onAgree(rank, request.value);
      case "finalize":
        this.#finalCheck.onFinalize(request.value);
        return this.#retire(rank);
      case "present":
        return this.#rollCalls.onPresent(rank, request.value.number);
      case "detach":
        return this.#parts.onDetached();
      case "join":
      case "resume":
        return;
    }
  }

  onClosed(rank: number): void {
    const detail = `rank ${rank} on ${this.members[rank]!.host} ended before the job did`;
    this.lose(rank, { code: "MPI_ERR_PROC_FAILED", detail });
  }

  /** Gives the cause if the rank is out of the job. */
  renew({ rank, recent, stack }: RenewRequest): Failure | undefined {
    if (rank < this.members.length) this.#watch?.onRenewal(rank, recent, stack);
    return this.failed.get(rank);
  }

  /** Undefined if the job ends meanwhile. */
  async status(): Promise<Pick<JobStatus, "ranks" | "stragglers"> | undefined> {
    const round = await this.#watch?.inspect();
    if (round === undefined) return this.#ended ? undefined : { ranks: [], stragglers: [] };
    const ranks = this.members.slice(0, round.scene.size).map(({ host }, rank) => {
      const status = { ...round.statusOf(rank), host };
      const cause = this.failed.get(rank);
      return cause ? { ...status, state: "failed", doing: cause.detail, seconds: 0, busy: 0 } : status;
    });
    return { ranks, stragglers: round.stragglers() };
  }

  poll(rank: number, poll: Poll): void {
    const value = this.#parts.hasNewcomers() ? { ...poll, newcomersWait: true } : poll;
    this.#attendees.get(rank)?.send({ $case: "poll", value });
  }

  warn(rank: number, text: string): void {
    this.#attendees.get(rank)?.send({ $case: "warning", value: { text } });
  }

  /** Only a context's first revocation is passed on, so that all who hear of it get one cause. */
  revoke(context: number, members: readonly number[], cause: Failure | undefined): void {
    if (this.#revoked.has(context)) return;
    this.#revoked.add(context);
    this.#finalCheck.onRevoked(context, cause);
    for (const rank of members) this.#tell(rank, { $case: "revoked", value: { context, cause } });
  }

  lose(rank: number, cause: Failure): void {
    if (this.#ended || this.failed.has(rank)) return;
    const failure = { rank, cause, report: "" };
    const isTolerated = this.roster.faultTolerant && this.failed.size + 1 < this.members.length;
    if (!isTolerated) return this.#fail(failure);
    // If it is only frozen or cut off, this is the first thing that it hears when it is back.
    this.#tell(rank, { $case: "jobFailed", value: failure });
    this.failed.set(rank, cause);
    this.#parts.onRankFailed(rank, cause);
    this.#tellAll({ $case: "rankFailed", value: { rank, cause } });
    this.#rollCalls.onRankFailed(rank);
    this.#agreements.onRankFailed(rank);
    this.#retire(rank);
  }

  fail(cause: Failure): void {
    this.#fail({ cause, exitCode: 1, report: "" });
  }

  /** A rank that gave up after a wait is the first to fail, but the rank that it waited for is the news. */
  #abort(rank: number, { exitCode, cause, report }: Abort): void {
    const wait = report === "" ? undefined : this.#watch?.lastWaitOf(rank);
    const note = wait === undefined ? "" : `\nJust before, ${wait}`;
    this.#fail({
      rank,
      exitCode,
      cause: cause && { ...cause, detail: cause.detail + note },
      report: report + note,
    });
  }

  #retire(rank: number): void {
    this.#working.delete(rank);
    if (this.#working.size > 0) return;
    // After a death, ranks have failed at different calls.
    const check = this.failed.size === 0 ? this.#finalCheck : undefined;
    const disagreement = check?.failure;
    if (disagreement) return this.fail(disagreement);
    this.#end(undefined);
    for (const other of this.members.keys())
      this.#tell(other, { $case: "finalized", value: { frames: check?.framesTo(other) } });
  }

  /** Only the first cause counts: the later ones are its effects. */
  #fail(failure: JobFailed): void {
    if (this.#ended) return;
    this.#end(failure);
    this.#tellAll({ $case: "jobFailed", value: failure });
  }

  #end(failure: JobFailed | undefined): void {
    this.#ended = true;
    this.#parts.onEnd(failure);
    this.#watch?.stop();
  }

  #tellAll(event: RankEvent): void {
    for (const rank of this.members.keys()) this.#tell(rank, event);
  }

  #tell(rank: number, event: RankEvent): void {
    if (this.failed.has(rank)) return;
    this.#watch?.disturb(rank);
    this.#attendees.get(rank)?.send(event);
  }
}
