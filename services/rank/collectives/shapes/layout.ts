// The teams that a communicator's geometry cuts out of the whole.
import type { Team } from "../team";
import type { Level } from "./geometry";

/** The leaders that a rank meets at one level. The first of them goes on to the next level. */
export interface Meeting {
  readonly team: Team;
  readonly level: Level;
  /** It is the meeting of the last level, which stands for all ranks. */
  readonly top: boolean;
}

/** This rank's meetings, from the innermost to the last one that it attends. */
export function meetingsOf(team: Team): Meeting[] {
  const { levels } = team.geometry;
  const meetings: Meeting[] = [];
  for (const level of levels) {
    const index = level.indexOf(team.rank);
    meetings.push({
      team: team.subset(level.meetingOf(team.rank), index),
      level,
      top: level === levels.at(-1),
    });
    if (index !== 0) break;
  }
  return meetings;
}

/** The ranks of this rank's node, by slot. */
export function rowOf(team: Team): Team {
  const { nodes, nodeOf, slotOf } = team.geometry;
  return team.subset(nodes[nodeOf[team.rank]!]!, slotOf[team.rank]);
}

/** The ranks in this rank's slot, by node. Only for a rectangle. */
export function columnOf(team: Team): Team {
  const { nodes, nodeOf, slotOf } = team.geometry;
  const slot = slotOf[team.rank]!;
  return team.renumbered(nodeOf[team.rank]!, nodes.length, (node) => nodes[node]![slot]!);
}

/** All ranks, in an order that keeps those of a node adjacent. */
export function ringOf(team: Team): Team {
  const { ring, ringIndexOf } = team.geometry;
  return team.subset(ring, ringIndexOf[team.rank]);
}
