// What an algorithm is. Whether it may serve a call is its own business; whether it should is in selection/.
import type { TypedArray } from "../../../lib/element-types";
import { MpiError } from "../../../lib/errors";
import type { Payload } from "../../../lib/payload";
import { type Accumulator, ArrayAccumulator } from "./data/accumulator";
import type { Places } from "./data/blocks";
import type { Span } from "./data/cargo";
import type { InterTeam } from "./inter-team";
import type { Geometry } from "./shapes/geometry";
import type { Team } from "./team";

/** What every rank knows about a call. Being in place is not among it, so every algorithm allows that. */
export interface CallShape {
  /** The size of the data, or of one rank's block. Undefined when some rank cannot know it. */
  readonly bytes: number | undefined;
  /** The data is an array that may be cut anywhere. False for a function, which sees whole values. */
  readonly divisible: boolean;
  readonly commutative: boolean;
}

/** Each family's algorithms have one signature. The `v` and `w` forms and exscan belong to a family. */
export interface Runs {
  barrier(team: Team): Promise<void>;
  /** `data` is the root's input, or another rank's destination. */
  bcast(team: Team, data: Span, root: number): Promise<void>;
  /** Leaves the result in the root's `partial`. */
  reduce(team: Team, partial: Accumulator, root: number): Promise<void>;
  allreduce(team: Team, partial: Accumulator): Promise<void>;
  /** Rank r's block is from `offsets[r]` to `offsets[r + 1]`, and this rank's ends up in `result`. */
  reduceScatter(
    team: Team,
    partial: Accumulator,
    offsets: readonly number[],
    result: TypedArray,
  ): Promise<void>;
  /** After an exclusive scan, rank 0's `partial` means nothing. */
  scan(team: Team, partial: Accumulator, exclusive: boolean): Promise<void>;
  /** Gives the root every block. In these four, a rank's own block comes back as it is, not in its place. */
  gather(team: Team, own: Payload, root: number, places: Places): Promise<Payload[]>;
  /** Only the root has `blocks`. */
  scatter(team: Team, blocks: readonly Payload[], root: number, place?: TypedArray): Promise<Payload>;
  allgather(team: Team, own: Payload, places: Places): Promise<Payload[]>;
  alltoall(team: Team, blocks: readonly Payload[], places: Places): Promise<Payload[]>;
}

/** A rank's share of its group's reduction. `finish` gives the result at the leader, and no block elsewhere. */
export interface Contribution {
  readonly partial: Accumulator;
  finish(): Payload[];
}

type Place = TypedArray | undefined;

/** The same on an intercommunicator, where each result comes from the other group. */
export interface InterRuns {
  /** Only the root has a block in `own`. */
  bcast(teams: InterTeam, own: readonly Payload[], place: Place): Promise<readonly Payload[]>;
  /** The root contributes nothing, and alone gets a block. */
  reduce(teams: InterTeam, own: Contribution | undefined, place: Place): Promise<readonly Payload[]>;
  allreduce(teams: InterTeam, own: Contribution, place: Place): Promise<readonly Payload[]>;
  /** `cut` divides the other group's result among this group. */
  reduceScatter(
    teams: InterTeam,
    own: Contribution,
    cut: (whole: Payload) => Payload[],
    place: Place,
  ): Promise<Payload>;
  /** In these two, the root's list starts with an empty block for itself. */
  gather(teams: InterTeam, own: Payload): Promise<Payload[]>;
  scatter(teams: InterTeam, blocks: readonly Payload[], place: Place): Promise<Payload>;
  allgather(teams: InterTeam, own: Payload): Promise<readonly Payload[]>;
  alltoall(teams: InterTeam, blocks: readonly Payload[], places: Places): Promise<Payload[]>;
}

export type Family = keyof Runs;

export interface Algorithm<F extends Family = Family> {
  readonly name: string;
  /** One line, for `rankwire algorithms`. */
  readonly summary: string;
  /** Why it does not suit a communicator, if it does not. */
  readonly unfitFor?: (geometry: Geometry) => string | undefined;
  /** Why it cannot serve a call, if it cannot. */
  readonly cannotServe?: (call: CallShape, geometry: Geometry) => string | undefined;
  readonly run: Runs[F];
}

export function needsDivisible({ divisible }: CallShape): string | undefined {
  return divisible
    ? undefined
    : "it cuts the data into pieces, which needs a typed array and a built-in operator";
}

/** For the `run` of an algorithm whose `cannotServe` is `needsDivisible`. */
export function asArray(partial: Accumulator): ArrayAccumulator {
  if (partial instanceof ArrayAccumulator) return partial;
  throw new MpiError("MPI_ERR_INTERN", "an algorithm for arrays was chosen for whole values");
}

export function needsRankOrder(call: CallShape, geometry: Geometry): string | undefined {
  return call.commutative || geometry.consecutive
    ? undefined
    : "the operator is not commutative, and the ranks that share a node or a process are not consecutive";
}

export function needsHierarchy({ levels }: Geometry): string | undefined {
  return levels.length > 1
    ? undefined
    : "it needs several nodes or processes, one of them with several ranks";
}

export function needsSharedNode({ nodes, size }: Geometry): string | undefined {
  if (nodes.length === 1) return "all ranks are on one node";
  return nodes.length === size ? "each rank has a node to itself" : undefined;
}

export function needsRectangle(geometry: Geometry): string | undefined {
  return (
    needsSharedNode(geometry) ??
    (geometry.rectangular ? undefined : "the nodes have unequal numbers of ranks")
  );
}
