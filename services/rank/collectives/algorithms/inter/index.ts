import type { InterRuns } from "../../algorithm";
import { alltoall } from "./pairwise";
import { bcast, gather, scatter } from "./rooted";
import { allgather, allreduce, reduce, reduceScatter } from "./through-leaders";

export const INTER: InterRuns = {
  bcast,
  reduce,
  allreduce,
  reduceScatter,
  gather,
  scatter,
  allgather,
  alltoall,
};
