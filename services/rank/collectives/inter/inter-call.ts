// An intercommunicator's channel holds one group after the other. Its collectives run the general algorithms on
// teams cut from that: a group, or a root together with the other group.
import { describeValue } from "../../../../lib/describe-value";
import { MpiError } from "../../../../lib/errors";
import type { Payload } from "../../../../lib/payload";
import type { CollectiveLink } from "../../messaging/collective-link";
import type { Operation } from "../../messaging/operation";
import { type Signature, UNKNOWN } from "../../ports/frames";
import type { CollectiveState } from "../calls/call";
import { exchangeBlocks, type Places, receiveBlocks, sendBlocks } from "../data/blocks";
import { binomialTree } from "../shapes/trees";
import { Team } from "../team";
import { ONLY_ALGORITHM, PeerCall, type PeerOptions } from "./peer-call";

/** The root itself passes "self" (MPI_ROOT), the rest of its group null (MPI_PROC_NULL), and the other its rank. */
export type TwoGroupRoot = number | "self" | null;

/** A run of the channel's ranks. */
interface Run {
  readonly start: number;
  readonly size: number;
}

/** One intercommunicator collective being prepared. Its `size` is that of the other group. */
export class InterCall extends PeerCall {
  readonly own: Run;
  readonly peers: Run;
  /** As a rank of the channel. */
  #root = UNKNOWN;

  constructor(
    state: CollectiveState,
    kind: string,
    operation: Operation,
    options: PeerOptions | undefined,
    { own, peers }: { own: Run; peers: Run },
  ) {
    super(state, kind, operation, options, peers.size);
    this.own = own;
    this.peers = peers;
  }

  /** What this rank is in a call with a root. A bystander sends and receives nothing. */
  roleIn(options: { root?: unknown } | undefined): "root" | "bystander" | "partner" {
    const root = options?.root;
    if (root === null) return "bystander";
    if (root === "self") {
      this.#root = this.rank;
      return "root";
    }
    if (typeof root === "number" && Number.isInteger(root) && root >= 0 && root < this.peers.size) {
      this.#root = this.peers.start + root;
      return "partner";
    }
    throw new MpiError(
      "MPI_ERR_ROOT",
      `on an intercommunicator, ${this.kind} needs \`root: "self"\` at the root, \`root: null\` in the rest of its ` +
        `group, and in the other group the root's rank, from 0 to ${this.peers.size - 1}; not ${describeValue(root)}`,
    );
  }

  signed(type?: number, count?: number, op?: string): Signature {
    return { ...this.signature(ONLY_ALGORITHM, type, count, op), root: this.#root };
  }

  ownTeam(link: CollectiveLink): Team {
    const { start, size } = this.own;
    return new Team(link).renumbered(this.rank - start, size, (member) => start + member);
  }

  /** The root as member 0, followed by the other group. */
  rootedTeam(link: CollectiveLink): Team {
    const isRoot = this.rank === this.#root;
    const { start, size } = isRoot ? this.peers : this.own;
    const toRank = (member: number): number => (member === 0 ? this.#root : start + member - 1);
    return new Team(link).renumbered(isRoot ? 0 : this.rank - start + 1, size + 1, toRank);
  }

  /** The groups' ranks 0 swap blocks. Any other rank gets none. */
  swapAtLeaders(link: CollectiveLink, blocks: readonly Payload[], places: Places): Promise<Payload[]> {
    if (this.rank !== this.own.start) return Promise.resolve([]);
    return exchangeBlocks(new Team(link), this.peers.start, blocks, this.peers.start, places);
  }
}

/** Takes member 0's blocks, of any types and sizes, down a binomial tree. There is one for each of `places`. */
export async function spreadBlocks(
  team: Team,
  blocks: readonly Payload[],
  places: Places,
): Promise<readonly Payload[]> {
  const { parent, children } = binomialTree(team, 0);
  const held = parent === undefined ? blocks : await receiveBlocks(team, parent, places);
  await Promise.all(children.toReversed().map((child) => sendBlocks(team, child.rank, held)));
  return held;
}
