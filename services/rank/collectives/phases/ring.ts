// Phases on a ring, where block r belongs to rank r. Each takes size - 1 steps, and moves one block in a step.
import type { Accumulator } from "../data/accumulator";
import { boundary, type Cargo, type Divisible } from "../data/cargo";
import type { Team } from "../team";

export function evenBlocks<Part>(whole: Divisible<Part>, count: number): Part[] {
  const { length } = whole.payload.data;
  const blocks: Part[] = [];
  for (let index = 0; index < count; index++) {
    blocks.push(whole.part(boundary(length, count, index), boundary(length, count, index + 1)));
  }
  return blocks;
}

/** Each block starts just after its owner, and collects every rank's share on its way round to the owner. */
export async function reduceScatterOnRing(team: Team, blocks: readonly Accumulator[]): Promise<void> {
  const { rank, size } = team;
  const behind = (steps: number): number => (rank - steps + size) % size;
  for (let step = 1; step < size; step++) {
    const arriving = blocks[behind(step + 1)]!.combining(behind(1) < rank);
    await team.exchange((rank + 1) % size, blocks[behind(step)]!.payload, behind(1), arriving);
  }
}

export async function allgatherOnRing(team: Team, blocks: readonly Cargo[]): Promise<void> {
  const { rank, size } = team;
  const behind = (steps: number): number => (rank - steps + size) % size;
  for (let step = 0; step < size - 1; step++) {
    const arriving = blocks[behind(step + 1)]!.replacing();
    await team.exchange((rank + 1) % size, blocks[behind(step)]!.payload, behind(1), arriving);
  }
}
