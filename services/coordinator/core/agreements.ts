import type { Agree, Agreed, Growth } from "../../../proto/generated/rankwire/internal/v1/coordinator";

type Decision = Omit<Agreed, "requestId">;

interface Ballot {
  readonly first: Agree;
  readonly members: readonly number[];
  /** The request IDs of the members that have asked. */
  readonly asked: Map<number, number>;
  /** The members that have neither asked nor failed. */
  readonly missing: Set<number>;
  flags: number;
  failure: Agreed["failure"];
  /** What an earlier coordinator has told some of the members. */
  recalled?: Decision;
}

interface AgreementParts {
  /** The size of the world. */
  readonly size: number;
  readonly failed: ReadonlyMap<number, unknown>;
  readonly newContext: () => number;
  /** Takes in the ranks that wait. Asked again with one request, it gives the same. */
  readonly grow: (request: Agree, members: readonly number[]) => Pick<Growth, "context" | "team">;
  readonly answer: (rank: number, agreed: Agreed) => void;
  /** Every member has been answered. */
  readonly onDecided: (requestIds: ReadonlyMap<number, number>) => void;
}

function callOf({ shrink, grow }: Agree): string {
  if (grow) return "grow";
  return shrink ? "shrink" : "agree";
}

/** Decides `agree`, `shrink` and `grow`. With one decider, survivors get the same answer whoever dies, and whenever. */
export class Agreements {
  readonly #parts: AgreementParts;
  readonly #open = new Map<string, Ballot>();

  constructor(parts: AgreementParts) {
    this.#parts = parts;
  }

  /** With `recalled`, the rank has had that answer already, and it stands. */
  onAgree(rank: number, agree: Agree, recalled?: Decision): void {
    const key = `${agree.context}/${agree.sequence}`;
    const ballot = this.#open.get(key) ?? this.#openBallot(agree);
    this.#open.set(key, ballot);
    if (callOf(agree) !== callOf(ballot.first)) {
      const [other] = ballot.asked.keys();
      const calls = [`rank ${rank} called ${callOf(agree)}`, `rank ${other!} called ${callOf(ballot.first)}`];
      if (callOf(agree) === "agree") calls.reverse();
      const detail = `${calls.join(", but ")}: all must make them in one order`;
      ballot.failure ??= { code: "MPI_ERR_NOT_SAME", detail };
    }
    if (recalled) ballot.recalled = recalled;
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

  #strike(key: string, ballot: Ballot, rank: number): void {
    ballot.missing.delete(rank);
    if (ballot.missing.size > 0) return;
    this.#open.delete(key);
    const verdict = ballot.recalled ?? this.#decide(ballot);
    for (const [asker, requestId] of ballot.asked) this.#parts.answer(asker, { ...verdict, requestId });
    this.#parts.onDecided(ballot.asked);
  }

  #decide({ first, members, flags, failure }: Ballot): Decision {
    const failed = members.filter((member) => this.#parts.failed.has(member));
    const verdict = { flags, failed, failure, context: 0, newcomers: [] };
    if (failure) return verdict;
    if (!first.grow) return first.shrink ? { ...verdict, context: this.#parts.newContext() } : verdict;
    const { context, team } = this.#parts.grow(first, members);
    return { ...verdict, context, newcomers: team.slice(members.length) };
  }
}
