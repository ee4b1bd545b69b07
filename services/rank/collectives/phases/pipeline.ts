import type { Divisible } from "../data/cargo";
import { type Branching, colouredTree } from "../shapes/trees";
import type { Team } from "../team";

/**
 * Cuts an array into segments, and moves several at a time, each lane taking every `lanes`-th one. An empty
 * array is one segment, so that ranks which disagree still find out.
 */
export async function pipeline<Part>(
  team: Team,
  whole: Divisible<Part>,
  lanes: number,
  move: (lane: Team, segment: Part, laneIndex: number) => Promise<void>,
  segmentBytes = team.settings.segmentBytes,
): Promise<void> {
  const { length, BYTES_PER_ELEMENT } = whole.payload.data;
  const segmentLength = Math.floor(segmentBytes / BYTES_PER_ELEMENT);
  const segments = Math.max(1, Math.ceil(length / segmentLength));
  const runLane = async (index: number): Promise<void> => {
    const lane = team.lane(index);
    for (let segment = index; segment < segments; segment += lanes) {
      const start = segment * segmentLength;
      await move(lane, whole.part(start, Math.min(start + segmentLength, length)), index);
    }
  };
  await Promise.all(Array.from({ length: Math.min(lanes, segments) }, (_, index) => runLane(index)));
}

/** A pipeline over a binary tree for each colour, with enough lanes to fill the way up and down again. */
export function pipelineOverTrees<Part>(
  team: Team,
  whole: Divisible<Part>,
  root: number,
  flow: (lane: Team, tree: Branching, segment: Part) => Promise<void>,
): Promise<void> {
  const colours = Math.min(team.settings.colours, team.size);
  const trees = Array.from({ length: colours }, (_, colour) => colouredTree(team, root, colour, colours));
  const lanes = colours * Math.ceil((2 + 2 * Math.log2(team.size)) / colours);
  return pipeline(team, whole, lanes, (lane, segment, index) => flow(lane, trees[index % colours]!, segment));
}
