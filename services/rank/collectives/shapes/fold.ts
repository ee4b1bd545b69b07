import type { Team } from "../team";

/**
 * Brings a team down to a power of two, for the algorithms that pair ranks by their bits. The lowest ranks form
 * pairs, and in each pair one works for both: six ranks become (0 1) (2 3) 4 5. Rank order is kept.
 */
export class Fold {
  /** The other rank of this rank's pair. */
  readonly twin: number | undefined;
  /** The ranks that work. Undefined at a rank whose twin works for it. */
  readonly core: Team | undefined;
  readonly #pairs: number;

  /** `worker` must be among those that work. */
  constructor(team: Team, worker = 0) {
    const size = 2 ** (31 - Math.clz32(team.size));
    this.#pairs = team.size - size;
    this.twin = team.rank < 2 * this.#pairs ? team.rank ^ 1 : undefined;
    const rankOf = (member: number): number =>
      member === this.memberOf(worker) ? worker : this.firstRankOf(member);
    const member = this.memberOf(team.rank);
    if (this.#pairs === 0) this.core = team;
    else this.core = rankOf(member) === team.rank ? team.renumbered(member, size, rankOf) : undefined;
  }

  /** The member of the core that works for `rank`. */
  memberOf(rank: number): number {
    return rank < 2 * this.#pairs ? rank >> 1 : rank - this.#pairs;
  }

  /** The lowest rank that `member` works for. Of the core's size, it is the team's size. */
  firstRankOf(member: number): number {
    return member + Math.min(member, this.#pairs);
  }
}
