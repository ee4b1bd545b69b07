import type { Channel } from "../../messaging/channel";

/** Where a rank runs. */
export interface RankLocation {
  readonly node: string;
  readonly process: string;
  readonly host?: string;
  /** How many cores it may run on, and which, if that is known. */
  readonly cores?: number | undefined;
  readonly affinity?: string | undefined;
}

/** Ranks in groups, which are numbered in the order of their lowest ranks. That rank is a group's leader. */
interface Partition {
  readonly groups: readonly (readonly number[])[];
  readonly groupOf: Int32Array;
}

/** One level of the hierarchy, such as the leaders of the processes of each node. */
export class Level {
  readonly #meetings: number[][];
  readonly #lower: Partition;
  readonly #upper: Partition;
  readonly #indexOfLower: Int32Array;

  constructor(lower: Partition, upper: Partition) {
    this.#lower = lower;
    this.#upper = upper;
    this.#meetings = upper.groups.map(() => []);
    this.#indexOfLower = Int32Array.from(
      lower.groups,
      ([leader]) => this.#meetings[upper.groupOf[leader!]!]!.push(leader!) - 1,
    );
  }

  /** The leaders that meet at this level, one of them for `rank`. The same array for all that they stand for. */
  meetingOf(rank: number): readonly number[] {
    return this.#meetings[this.#upper.groupOf[rank]!]!;
  }

  /** The index, in that meeting, of the leader that stands for `rank`. */
  indexOf(rank: number): number {
    return this.#indexOfLower[this.#lower.groupOf[rank]!]!;
  }
}

/**
 * Which ranks share a process or a node. With ranks 0 to 5 dealt to nodes a, b, a, b, a, b, the nodes are
 * [0, 2, 4] and [1, 3, 5], the ring is 0 2 4 1 3 5, and rank 3 has slot 1 and the column [2, 3].
 */
export class Geometry {
  readonly size: number;
  readonly nodes: readonly (readonly number[])[];
  /** From the innermost outwards. A level at which nobody would meet anybody is left out. */
  readonly levels: readonly Level[];
  /** Every node has the same number of ranks. */
  readonly rectangular: boolean;
  /** Every node and every process holds an unbroken run of ranks. */
  readonly consecutive: boolean;
  /** Some of these ranks outnumber the cores that they share. */
  readonly crowded: boolean;
  /** All ranks, with those of a node adjacent. */
  readonly ring: readonly number[];
  readonly nodeOf: Int32Array;
  /** A rank's index on its node. */
  readonly slotOf: Int32Array;
  readonly ringIndexOf: Int32Array;

  constructor(locations: readonly RankLocation[]) {
    const nodes = partition(locations.map(({ node }) => node));
    const processes = partition(locations.map(({ process }, rank) => `${nodes.groupOf[rank]!} ${process}`));
    const partitions = [
      partition(locations.map((_, rank) => rank)),
      processes,
      nodes,
      partition(locations.map(() => 0)),
    ];
    this.size = locations.length;
    this.nodes = nodes.groups;
    this.nodeOf = nodes.groupOf;
    this.levels = partitions.slice(1).flatMap((upper, index) => {
      const lower = partitions[index]!;
      return upper.groups.length < lower.groups.length ? [new Level(lower, upper)] : [];
    });
    this.rectangular = this.nodes.every(({ length }) => length === this.nodes[0]!.length);
    this.consecutive = [...nodes.groups, ...processes.groups].every(
      (group) => group.at(-1)! - group[0]! === group.length - 1,
    );
    this.crowded = partition(locations.map(({ host, affinity }) => `${affinity} ${host}`)).groups.some(
      (sharing) => sharing.length > (locations[sharing[0]!]!.cores ?? Infinity),
    );
    this.ring = this.nodes.flat();
    this.slotOf = new Int32Array(this.size);
    this.ringIndexOf = new Int32Array(this.size);
    for (const node of this.nodes) node.forEach((rank, slot) => (this.slotOf[rank] = slot));
    this.ring.forEach((rank, index) => (this.ringIndexOf[rank] = index));
  }
}

function partition(keys: readonly unknown[]): Partition {
  const numbers = new Map<unknown, number>();
  const groups: number[][] = [];
  const groupOf = Int32Array.from(keys, (key, rank) => {
    if (!numbers.has(key)) numbers.set(key, groups.push([]) - 1);
    const group = numbers.get(key)!;
    groups[group]!.push(rank);
    return group;
  });
  return { groups, groupOf };
}

/** A memo of a pure function. Ranks of one process share their members array, and so build a geometry once. */
const GEOMETRIES = new WeakMap<readonly number[], Geometry>();

export function geometryOf(channel: Channel): Geometry {
  const { members } = channel;
  let geometry = GEOMETRIES.get(members);
  if (geometry === undefined) {
    geometry = new Geometry(channel.locations());
    GEOMETRIES.set(members, geometry);
  }
  return geometry;
}
