// How the ranks of a communicator settle who joins which of its children.
import { createHash } from "node:crypto";
import { MpiError } from "../../../lib/errors";
import { formatRanks } from "../../../lib/rank-list";
import { allgatherValues, barrierOn } from "../collectives/primitives";
import type { Channel } from "../messaging/channel";
import type { CollectiveLink } from "../messaging/collective-link";
import type { Blueprint, Plan } from "./child";

/** The colour of a rank that joins nothing. */
export const NO_COLOUR = -1;

/** Every rank, in the same order. */
export function planDuplicate<Made>(parent: Channel, make: (channel: Channel) => Made): Plan<Made> {
  return async (link) => {
    await barrierOn(link);
    return { members: parent.members, make };
  };
}

/** A blueprint that each rank has worked out by itself, from arguments that must read the same on all. */
export function planAgreed<Made>(
  subject: string,
  choice: string,
  blueprint: Blueprint<Made> | undefined,
): Plan<Made> {
  return async (link) => {
    const choices = (await allgatherValues(link, choice)) as string[];
    const other = choices.findIndex((theirs) => theirs !== choices[0]);
    if (other < 0) return blueprint;
    return disagreementOn(
      link.channel,
      subject,
      `rank 0 gave ${choices[0]!}, but rank ${other} gave ${choices[other]!}. All must give the same`,
    );
  };
}

export function disagreementOn({ name }: Channel, subject: string, detail: string): MpiError {
  return new MpiError("MPI_ERR_NOT_SAME", `the ranks of ${name} disagree on ${subject}: ${detail}`);
}

/** The ranks of the channel that chose this colour, by key and then by rank. */
export async function ranksOfColour(link: CollectiveLink, colour: number, key: number): Promise<number[]> {
  const choices = (await allgatherValues(link, [colour, key])) as [number, number][];
  if (colour === NO_COLOUR) return [];
  return [...choices.keys()]
    .filter((rank) => choices[rank]![0] === colour)
    .sort((a, b) => choices[a]![1] - choices[b]![1]);
}

export function planSplit<Made>(colour: number, key: number, make: (channel: Channel) => Made): Plan<Made> {
  return async (link) => {
    const members = (await ranksOfColour(link, colour, key)).map((rank) => link.channel.members[rank]!);
    return members.length === 0 ? undefined : { members, colour, make };
  };
}

/** Stands for a list of members, so that comparing groups moves a few bytes a rank. */
export function digestOf(members: readonly number[]): string {
  return createHash("sha256").update(members.join()).digest("base64").slice(0, 16);
}

/** A rank's group, and its own place in it or -1. */
type GroupChoice = [digest: string, size: number, index: number];

export async function gatherGroups(link: CollectiveLink, members: readonly number[]): Promise<GroupChoice[]> {
  const own: GroupChoice = [digestOf(members), members.length, members.indexOf(link.channel.worldRank)];
  return (await allgatherValues(link, own)) as GroupChoice[];
}

/** Ranks may give different groups, as long as every member of a group gives that very group. */
export function planGroups<Made>(members: readonly number[], make: (channel: Channel) => Made): Plan<Made> {
  return async (link) => {
    const choices = await gatherGroups(link, members);
    const joiners = new Map<string, number[]>(choices.map(([digest]) => [digest, []]));
    for (const [rank, [digest, , index]] of choices.entries())
      if (index >= 0) joiners.get(digest)!.push(rank);
    for (const [rank, [digest, size]] of choices.entries()) {
      const agreeing = joiners.get(digest)!;
      if (agreeing.length === size) continue;
      const who = agreeing.length === 0 ? "none" : `only ${formatRanks(agreeing)}`;
      return disagreementOn(
        link.channel,
        "the group",
        `rank ${rank} gave a group of ${size}, but of its members ${who} gave the same. ` +
          "Every member must give the same ranks in the same order",
      );
    }
    return choices[link.channel.rank]![2] < 0 ? undefined : { members, colour: members[0]!, make };
  };
}
