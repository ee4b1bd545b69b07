import type { Algorithm, Family, InterRuns } from "../algorithm";
import { ALLGATHER } from "../algorithms/allgather";
import { ALLREDUCE } from "../algorithms/allreduce";
import { ALLTOALL } from "../algorithms/alltoall";
import { BARRIER } from "../algorithms/barrier";
import { BCAST } from "../algorithms/bcast";
import { GATHER } from "../algorithms/gather";
import { INTER } from "../algorithms/inter";
import { REDUCE } from "../algorithms/reduce";
import { REDUCE_SCATTER } from "../algorithms/reduce-scatter";
import { SCAN } from "../algorithms/scan";
import { SCATTER } from "../algorithms/scatter";

/** The first of each family is its general algorithm: it serves every call, on any team, and is always on. */
const REGISTRY: { readonly [F in Family]: readonly Algorithm<F>[] } = {
  barrier: BARRIER,
  bcast: BCAST,
  reduce: REDUCE,
  allreduce: ALLREDUCE,
  reduceScatter: REDUCE_SCATTER,
  scan: SCAN,
  gather: GATHER,
  scatter: SCATTER,
  allgather: ALLGATHER,
  alltoall: ALLTOALL,
};

export const FAMILY_OF = {
  barrier: "barrier",
  bcast: "bcast",
  reduce: "reduce",
  allreduce: "allreduce",
  reduceScatter: "reduceScatter",
  scan: "scan",
  exscan: "scan",
  gather: "gather",
  gatherv: "gather",
  scatter: "scatter",
  scatterv: "scatter",
  allgather: "allgather",
  allgatherv: "allgather",
  alltoall: "alltoall",
  alltoallv: "alltoall",
  alltoallw: "alltoall",
} as const;

/** The name of one of the sixteen collectives. */
export type Collective = keyof typeof FAMILY_OF;

export type AlgorithmOf<C extends Collective> = Algorithm<(typeof FAMILY_OF)[C]>;

export const COLLECTIVES = Object.keys(FAMILY_OF) as readonly Collective[];
export const FAMILIES = Object.keys(REGISTRY) as readonly Family[];

export function isCollective(name: unknown): name is Collective {
  return COLLECTIVES.includes(name as Collective);
}

export function algorithmsOf(collective: Collective): readonly Algorithm[] {
  return REGISTRY[FAMILY_OF[collective]];
}

export function algorithmNamed(collective: Collective, name: unknown): Algorithm | undefined {
  return algorithmsOf(collective).find((algorithm) => algorithm.name === name);
}

export function generalAlgorithm<F extends Family>(family: F): Algorithm<F> {
  return REGISTRY[family][0]!;
}

/** An intercommunicator has one algorithm in each family, so there is nothing to choose. */
export function interAlgorithm<F extends keyof InterRuns>(family: F): InterRuns[F] {
  return INTER[family];
}
