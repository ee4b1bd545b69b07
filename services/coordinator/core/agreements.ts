import type { Agree, Agreed } from "../../../proto/generated/rankwire/internal/v1/coordinator";

interface Ballot {
  readonly first: Agree;
  readonly members: readonly number[];
  /** The request IDs of the members that have asked. */
  readonly asked: Map<number, number>;
  /** The members that have neither asked nor failed. */
  readonly missing: Set<number>;
  flags: number;
  failure: Agreed["failure"];
}

export interface AgreementParts {
  readonly size: number;
  readonly failed: ReadonlyMap<number, unknown>;
  readonly newContext: () => number;
  readonly answer: (rank: number, agreed: Agreed) => void;
}

/** Decides `agree` and `shrink`. With one decider, survivors get the same answer whoever dies, and whenever. */
export class Agreements {
  readonly #parts: AgreementParts;
  readonly #open = new Map<string, Ballot>();

  constructor(parts: AgreementParts) {
    this.#parts = parts;
  }

  onAgree(rank: number, agree: Agree): void {
    const key = `${agree.context}/${agree.sequence}`;
    const ballot = this.#open.get(key) ?? this.#openBallot(agree);
    this.#open.set(key, ballot);
    if (agree.shrink !== ballot.first.shrink) {
      const [other] = ballot.asked.keys();
      const [shrinks, agrees] = agree.shrink ? [rank, other!] : [other!, rank];
      const detail = `rank ${shrinks} called shrink, but rank ${agrees} called agree: all must make them in one order`;
      ballot.failure ??= { code: "MPI_ERR_NOT_SAME", detail };
    }
    ballot.asked.set(rank, agree.requestId);
    ballot.flags &= agree.flags;
    this.#strike(key, ballot, rank);
  }

  onRankFailed(rank: number): void {
    for (const [key, ballot] of this.#open) this.#strike(key, ballot, rank);
  }

  #openBallot(first: Agree): Ballot {
    const { size, failed } = this.#parts;
    const members =
      first.members.length > 0 ? first.members : Array.from({ length: size }, (_, rank) => rank);
    const missing = new Set(members.filter((member) => !failed.has(member)));
    return { first, members, asked: new Map(), missing, flags: -1, failure: undefined };
  }

  #strike(key: string, { first, members, asked, missing, flags, failure }: Ballot, rank: number): void {
    missing.delete(rank);
    if (missing.size > 0) return;
    this.#open.delete(key);
    const failed = members.filter((member) => this.#parts.failed.has(member));
    const context = first.shrink ? this.#parts.newContext() : 0;
    for (const [asker, requestId] of asked)
      this.#parts.answer(asker, { requestId, flags, failed, context, failure });
  }
}
