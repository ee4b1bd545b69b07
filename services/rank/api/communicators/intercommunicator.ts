import type { MpiError } from "../../../../lib/errors";
import { allgatherValues } from "../../collectives/primitives";
import type { Blueprint } from "../../construction/child";
import { disagreementOn, planDuplicate, gatherGroups, ranksOfColour } from "../../construction/plans";
import type { Communicator } from "./communicator";
import { checkColour, checkKey, type SplitOptions } from "./constructor-options";
import type { Group } from "./group";
import { checkFlag } from "../list-arguments";
import { constructCall } from "../construct-call";
import type { Abortable } from "../point-to-point/message-types";
import { InterCalls } from "../inter-calls";

/** Options of `merge`: MPI_Intercomm_merge. */
export interface MergeOptions extends Abortable {
  /** Puts this group after the other. If both say the same, the one whose rank 0 is lower in the world is first. */
  high?: boolean | undefined;
}

/**
 * Two groups of ranks that talk to each other. `rank`, `size` and `group` are of this rank's own group, while
 * `dest`, `source` and `root` are ranks of the other.
 */
export class Intercommunicator extends InterCalls {
  /** MPI_Comm_remote_size. */
  get remoteSize(): number {
    return this.peers.size;
  }

  /** MPI_Comm_remote_group. */
  get remoteGroup(): Group {
    return this.groupOn(this.peers);
  }

  /** MPI_Comm_dup. */
  dup(options?: Abortable): Promise<Intercommunicator> {
    return constructCall(this.channel, "dup", options, () =>
      planDuplicate(this.channel, (channel) => this.runtime.communicators.inter(channel, this.#firstSize)),
    ) as Promise<Intercommunicator>;
  }

  /** MPI_Comm_split: joins the ranks of one colour on both sides. Undefined if the other side has none. */
  split(options: SplitOptions): Promise<Intercommunicator | undefined>;
  split(options?: SplitOptions): Promise<Intercommunicator | undefined> {
    return constructCall(this.channel, "split", options, () => {
      const [colour, key] = [checkColour(options), checkKey(options)];
      return async (link) => this.#between(await ranksOfColour(link, colour, key), colour);
    });
  }

  /** MPI_Comm_create: each side gives one subgroup of its own. Undefined outside it, or if either is empty. */
  create(group: Group, options?: Abortable): Promise<Intercommunicator | undefined> {
    return constructCall(this.channel, "create", options, () => {
      const { members } = this.checkSubgroup(group);
      return async (link) => {
        const choices = await gatherGroups(link, members);
        const indexOf = (rank: number): number => choices[rank]![2];
        const disagreement = this.#disagreement(
          "the group",
          choices.map(([digest]) => digest),
        );
        if (disagreement || indexOf(this.channel.rank) < 0) return disagreement;
        const ranks = [...choices.keys()].filter((rank) => indexOf(rank) >= 0);
        return this.#between(ranks.sort((a, b) => indexOf(a) - indexOf(b)));
      };
    });
  }

  /** MPI_Intercomm_merge: an ordinary communicator of both groups, each in its own order. */
  merge(options?: MergeOptions): Promise<Communicator> {
    return constructCall(this.channel, "merge", options, () => {
      const high = checkFlag(options?.high ?? false, "high");
      return async (link) => {
        const highs = await allgatherValues(link, high);
        const { members } = this.channel;
        const cut = this.#firstSize;
        const swap = highs[0] === highs[cut] ? members[0]! > members[cut]! : highs[0] === true;
        return (
          this.#disagreement("`high`", highs) ?? {
            members: swap ? members.slice(cut).concat(members.slice(0, cut)) : members,
            make: this.runtime.communicators.plain,
          }
        );
      };
    }) as Promise<Communicator>;
  }

  get #firstSize(): number {
    return Math.max(this.own.start, this.peers.start);
  }

  /** `ranks` are of the channel, and keep their order within each group. */
  #between(ranks: readonly number[], colour?: number): Blueprint<Intercommunicator> | undefined {
    const first = ranks.filter((rank) => rank < this.#firstSize);
    const second = ranks.filter((rank) => rank >= this.#firstSize);
    if (first.length === 0 || second.length === 0) return undefined;
    return {
      members: first.concat(second).map((rank) => this.channel.members[rank]!),
      colour,
      make: (channel) => this.runtime.communicators.inter(channel, first.length),
    };
  }

  /** `choices` has an entry for each rank of the channel, which must be equal within each group. */
  #disagreement(subject: string, choices: readonly unknown[]): MpiError | undefined {
    const startOf = (rank: number): number => (rank < this.#firstSize ? 0 : this.#firstSize);
    const odd = choices.findIndex((choice, rank) => choice !== choices[startOf(rank)]);
    if (odd < 0) return undefined;
    const group = startOf(odd) === this.own.start ? "this group" : "the other group";
    return disagreementOn(
      this.channel,
      subject,
      `ranks 0 and ${odd - startOf(odd)} of ${group} differ. All ranks of one group must give the same`,
    );
  }
}
