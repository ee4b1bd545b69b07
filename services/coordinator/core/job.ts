import type { JobFailed, Revoke } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { RankEvent, RankRequest } from "./attendee";
import { ContextAllocator } from "./context-allocator";
import type { Candidate } from "./lobby";

/** A job from its roster to its end. */
export class Job {
  readonly #ranks: readonly Candidate[];
  readonly #onEnd: (failure: JobFailed | undefined) => void;
  readonly #contexts = new ContextAllocator();
  readonly #finalized = new Set<number>();
  #ended = false;

  constructor(ranks: readonly Candidate[], onEnd: (failure: JobFailed | undefined) => void) {
    this.#ranks = ranks;
    this.#onEnd = onEnd;
  }

  onRequest(rank: number, request: RankRequest): void {
    if (this.#ended) return;
    switch (request.$case) {
      case "allocateContext": {
        const value = { requestId: request.value.requestId, context: this.#contexts.allocate(request.value) };
        return this.#tell(rank, { $case: "contextAllocated", value });
      }
      case "revoke":
        return this.#revoke(rank, request.value);
      case "dial":
        return this.#tell(request.value.rank, { $case: "dial", value: { rank } });
      case "abort":
        return this.#fail({ rank, ...request.value });
      case "peerLost":
        return this.#fail({ rank: request.value.rank, cause: request.value.cause, report: "" });
      case "finalize":
        if (this.#finalized.add(rank).size === this.#ranks.length)
          this.#end({ $case: "finalized", value: {} });
        return;
      case "join":
        return;
    }
  }

  onClosed(rank: number): void {
    const detail = `rank ${rank} on ${this.#ranks[rank]!.member.host} ended before the job did`;
    this.#fail({ rank, cause: { code: "MPI_ERR_PROC_FAILED", detail }, report: "" });
  }

  #revoke(sender: number, { context, members, cause }: Revoke): void {
    for (const rank of members)
      if (rank !== sender) this.#tell(rank, { $case: "revoked", value: { context, cause } });
  }

  /** Only the first cause counts: the later ones are its effects. */
  #fail(failure: JobFailed): void {
    if (!this.#ended) this.#end({ $case: "jobFailed", value: failure }, failure);
  }

  #end(event: RankEvent, failure?: JobFailed): void {
    this.#ended = true;
    this.#onEnd(failure);
    for (const { attendee } of this.#ranks) attendee.send(event);
  }

  #tell(rank: number, event: RankEvent): void {
    this.#ranks[rank]?.attendee.send(event);
  }
}
