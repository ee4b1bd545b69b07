import type { Destination } from "../../datatypes/payloads";

/** One whole number for each rank, as a plain or a typed array. */
export type PerRank = ArrayLike<number>;

/** Options of every collective. */
export interface CollectiveOptions {
  /** Rejects the call with the signal's reason, and revokes the communicator, so that no rank is left waiting. */
  signal?: AbortSignal | undefined;
  /** Runs this algorithm, or fails and says why it cannot. `rankwire algorithms` lists the names. */
  algorithm?: string | undefined;
  /** A name for the call that all ranks must agree on, so that a mix-up of like calls is found. */
  label?: string | undefined;
}

/** For a collective that starts or ends at one rank. */
export interface Rooted {
  /** The rank that has the data, or gets the result. All ranks name the same one. */
  root: number;
}

/** Options of a collective whose result may go into an array of the caller's. */
export interface IntoOptions extends CollectiveOptions {
  /** Receives the result. To work in place, pass the input. */
  into?: Destination | undefined;
}

/** Options of reduce, allreduce, scan and exscan. */
export interface ReductionOptions extends IntoOptions {
  /** Lets a function be applied in any order of the ranks. Built-in operators always may. */
  commutative?: boolean | undefined;
  /** Rounds a "sum" of float64 values once, from the true sum, so that no algorithm or rank count changes a bit. */
  exact?: boolean | undefined;
  /** For "sum" and "prod": the Float32Array or Float64Array holds complex numbers, each its real part and then its imaginary. */
  complex?: boolean | undefined;
}

/** Options of reduceScatter. */
export interface ReduceScatterOptions extends ReductionOptions {
  /** How many elements each rank gets. Defaults to equal shares. */
  counts?: PerRank | undefined;
}

/** Options of gather, scatter, allgather and alltoall. */
export interface BlockOptions extends CollectiveOptions {
  /** Promises that every block has this many elements, which lets size choose the algorithm. On all ranks or none. */
  count?: number | undefined;
}

/** Options of gatherv and allgatherv. */
export interface GathervOptions extends BlockOptions, IntoOptions {
  /** Where each rank's block starts in `into`. Defaults to one after another. */
  displs?: PerRank | undefined;
}

/** Options of scatterv. */
export interface ScattervOptions extends BlockOptions, IntoOptions {
  /** How many elements each rank gets. Only the root needs it, and `count` may stand in. */
  counts?: PerRank | undefined;
  /** Where each rank's block starts in the root's array. Defaults to one after another. */
  displs?: PerRank | undefined;
}

/** Options of alltoallv. */
export interface AlltoallvOptions extends GathervOptions {
  /** How many elements go to each rank. `count` may stand in. */
  counts?: PerRank | undefined;
  /** Where each rank's block starts in the input. Defaults to one after another. */
  sendDispls?: PerRank | undefined;
}

/** Options of alltoallw. */
export interface AlltoallwOptions extends Omit<GathervOptions, "into"> {
  /** One array for all blocks, as in `alltoallv`, or a list with an array or a view for each rank's block. */
  into?: Destination | readonly Destination[] | undefined;
}

/** Blocks from all ranks, with the number of elements in each. */
export interface Gathered<Data> {
  /** The blocks, one after another unless `displs` places them. */
  data: Data;
  /** The length of each block, in the order of the senders. */
  counts: number[];
}
