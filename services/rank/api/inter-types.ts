import type { TwoGroupRoot } from "../collectives/inter/inter-call";

/** A collective's options on an intercommunicator, where nothing chooses among algorithms. */
export type InterOptions<Options> = Omit<Options, "algorithm" | "count" | "exact">;

/** The same for a collective with a root. */
export type InterRooted<Options, Root extends TwoGroupRoot = TwoGroupRoot> = InterOptions<Options> & {
  /** "self" at the root (MPI_ROOT), null in the rest of its group (MPI_PROC_NULL), and its rank in the other. */
  root: Root;
};

/** `Result` at a rank whose `root` is one of `Getters`, and undefined at the others. */
export type ResultAt<Root, Getters, Result> = Root extends Getters ? Result : undefined;
