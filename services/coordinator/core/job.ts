import { type Failure, messageOf } from "../../../lib/errors";
import type {
  Abort,
  JobFailed,
  Member,
  RenewRequest,
} from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus, Poll } from "../../../proto/generated/rankwire/internal/v1/diagnosis";
import { Agreements } from "./agreements";
import type { RankEvent, RankRequest } from "./attendee";
import { ContextAllocator } from "./context-allocator";
import { FinalCheck } from "./final-check";
import type { Candidate } from "./lobby";
import { malformation } from "./malformed";
import { type After, Watch, type Watched } from "./watch";

export interface JobParts {
  readonly generation: string;
  readonly after: After;
  readonly onRankFailed: (rank: number, cause: Failure) => void;
  readonly onEnd: (failure: JobFailed | undefined) => void;
}

/** A job from its roster to its end. */
export class Job implements Watched {
  readonly generation: string;
  readonly members: readonly Member[];
  /** The ranks that a fault-tolerant job goes on without. */
  readonly failed = new Map<number, Failure>();
  readonly #ranks: readonly Candidate[];
  readonly #parts: JobParts;
  readonly #contexts = new ContextAllocator();
  readonly #revoked = new Set<number>();
  readonly #agreements: Agreements;
  readonly #finalCheck = new FinalCheck();
  readonly #watch: Watch | undefined;
  /** The ranks that have neither finalized nor failed. */
  readonly #working: Set<number>;
  #ended = false;

  constructor(ranks: readonly Candidate[], parts: JobParts) {
    this.generation = parts.generation;
    this.members = ranks.map(({ member }) => member);
    this.#ranks = ranks;
    this.#parts = parts;
    this.#working = new Set(ranks.keys());
    this.#agreements = new Agreements({
      size: ranks.length,
      failed: this.failed,
      newContext: () => this.#contexts.fresh(),
      answer: (rank, value) => this.#tell(rank, { $case: "agreed", value }),
    });
    const { vigilance } = ranks[0]!.join;
    const after: After = (seconds, expire) => parts.after(seconds, () => this.#contain(expire));
    this.#watch = vigilance && new Watch(this, vigilance, after);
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
        const value = { requestId: request.value.requestId, context: this.#contexts.allocate(request.value) };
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
      case "join":
        return;
    }
  }

  onClosed(rank: number): void {
    const detail = `rank ${rank} on ${this.members[rank]!.host} ended before the job did`;
    this.lose(rank, { code: "MPI_ERR_PROC_FAILED", detail });
  }

  /** Gives the cause if the rank is out of the job. */
  renew({ rank, recent }: RenewRequest): Failure | undefined {
    if (rank < this.members.length) this.#watch?.onRenewal(rank, recent);
    return this.failed.get(rank);
  }

  /** Undefined if the job ends meanwhile. */
  async status(): Promise<Pick<JobStatus, "ranks" | "stragglers"> | undefined> {
    const round = await this.#watch?.inspect();
    if (round === undefined) return this.#ended ? undefined : { ranks: [], stragglers: [] };
    const ranks = this.members.map(({ host }, rank) => {
      const status = { ...round.statusOf(rank), host };
      const cause = this.failed.get(rank);
      return cause ? { ...status, state: "failed", doing: cause.detail, seconds: 0, busy: 0 } : status;
    });
    return { ranks, stragglers: round.stragglers() };
  }

  poll(rank: number, value: Poll): void {
    this.#ranks[rank]!.attendee.send({ $case: "poll", value });
  }

  warn(rank: number, text: string): void {
    this.#ranks[rank]!.attendee.send({ $case: "warning", value: { text } });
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
    const isTolerated = this.#ranks[0]!.join.faultTolerant && this.failed.size + 1 < this.members.length;
    if (!isTolerated) return this.#fail(failure);
    // If it is only frozen or cut off, this is the first thing that it hears when it is back.
    this.#tell(rank, { $case: "jobFailed", value: failure });
    this.failed.set(rank, cause);
    this.#parts.onRankFailed(rank, cause);
    this.#tellAll({ $case: "rankFailed", value: { rank, cause } });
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
    for (const other of this.#ranks.keys())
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
    for (const rank of this.#ranks.keys()) this.#tell(rank, event);
  }

  #tell(rank: number, event: RankEvent): void {
    if (this.failed.has(rank)) return;
    this.#watch?.disturb(rank);
    this.#ranks[rank]?.attendee.send(event);
  }
}
