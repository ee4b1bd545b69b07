import type { Payload } from "../../../lib/payload";
import type { CollectiveLink } from "../messaging/collective-link";
import { exchangeBlocks, type Places } from "./data/blocks";
import { Team } from "./team";

/** An intercommunicator's channel holds one group after the other. This is where one of them lies. */
export interface GroupRange {
  readonly start: number;
  readonly size: number;
}

/** The two groups of an intercommunicator collective, as the teams that its algorithms run over. */
export class InterTeam {
  /** Both groups, by the channel's ranks. */
  readonly whole: Team;
  /** This rank's group. Its member 0 is its leader. */
  readonly local: Team;
  readonly remote: GroupRange;
  readonly #own: GroupRange;
  readonly #root: number;

  /** `root` is a rank of the channel. */
  constructor(link: CollectiveLink, own: GroupRange, remote: GroupRange, root: number) {
    this.whole = new Team(link);
    this.local = this.whole.renumbered(this.whole.rank - own.start, own.size, (member) => own.start + member);
    this.remote = remote;
    this.#own = own;
    this.#root = root;
  }

  /** The root as member 0, followed by the group that it is not in. */
  withRoot(): Team {
    const isRoot = this.whole.rank === this.#root;
    const { start, size } = isRoot ? this.remote : this.#own;
    const toRank = (member: number): number => (member === 0 ? this.#root : start + member - 1);
    return this.whole.renumbered(isRoot ? 0 : this.local.rank + 1, size + 1, toRank);
  }

  /** The two leaders swap blocks. Any other rank gets none. */
  swapAtLeaders(blocks: readonly Payload[], places: Places): Promise<Payload[]> {
    if (this.local.rank !== 0) return Promise.resolve([]);
    return exchangeBlocks(this.whole, this.remote.start, blocks, this.remote.start, places);
  }
}
