// Times collectives by the OSU method: a barrier before each call, the slowest rank, and the median of many calls.
import { MpiError } from "../../lib/errors";
import { seededRandom } from "../../lib/random";
import type { Communicator } from "../../services/rank/api/communicators/communicator";
import type { Family } from "../../services/rank/collectives/algorithm";
import {
  COLLECTIVES,
  FAMILIES,
  FAMILY_OF,
  isCollective,
} from "../../services/rank/collectives/selection/registry";

/** What was measured for one collective at one size. */
export interface Contest {
  readonly family: Family;
  readonly bytes: number;
  readonly automatic: string;
  readonly automaticSeconds: number;
  readonly fastest: string;
  readonly fastestSeconds: number;
}

type AlgorithmRun = (algorithm: string) => Promise<unknown>;

const LEAST_HEAT_ROUNDS = 3;
const LEAST_FINAL_ROUNDS = 9;
const MOST_ROUNDS = 100_000;
const WARM_UP_ROUNDS = 100;
/** In these, the size is that of one rank's block. */
const BLOCKWISE: readonly Family[] = ["gather", "scatter", "allgather", "alltoall"];
/** All blocks together stay within this many times the largest size. */
const MOST_BLOCKS_OF_LARGEST = 4;

export function familiesNamed(list: string | undefined): readonly Family[] {
  if (list === undefined) return FAMILIES;
  const families = list.split(",").map((entry) => {
    const name = entry.trim();
    if (isCollective(name)) return FAMILY_OF[name];
    throw new MpiError(
      "MPI_ERR_ARG",
      `--collectives: ${JSON.stringify(name)} is none of ${COLLECTIVES.join(", ")}`,
    );
  });
  return [...new Set(families)];
}

/** 8 B, 256 B, and from 4 KiB on every fourfold. */
export function sizesFor(family: Family, ranks: number, maxBytes: number): number[] {
  if (family === "barrier") return [0];
  const sizes = [8, 256];
  for (let bytes = 4096; bytes <= maxBytes; bytes *= 4) sizes.push(bytes);
  const blocks = BLOCKWISE.includes(family) ? ranks : 1;
  return sizes.filter((bytes) => bytes <= maxBytes && bytes * blocks <= MOST_BLOCKS_OF_LARGEST * maxBytes);
}

/** The automatic choice comes first. */
function entrantsOf({ algorithm, others }: ReturnType<Communicator["explainAlgorithm"]>): string[] {
  return [algorithm, ...others.filter(({ eligible }) => eligible).map((other) => other.algorithm)];
}

/**
 * A heat of all algorithms finds the fastest. A final then times it afresh against the automatic choice, because the
 * least of many noisy figures is too low.
 */
export async function contest(
  world: Communicator,
  family: Family,
  bytes: number,
  sampleSeconds: number,
): Promise<Contest> {
  const call = timedCall(world, family, bytes / 8);
  const entrants = entrantsOf(world.explainAlgorithm(family, { bytes }));
  const automatic = entrants[0]!;
  const heat = await race(world, call, entrants, LEAST_HEAT_ROUNDS, sampleSeconds);
  const rival = entrants[heat.indexOf(Math.min(...heat))]!;
  const final =
    rival === automatic
      ? [heat[0]]
      : await race(world, call, [automatic, rival], LEAST_FINAL_ROUNDS, 2 * sampleSeconds);
  const [automaticSeconds, rivalSeconds = Infinity] = final as [number, number?];
  const fastest = rivalSeconds < automaticSeconds ? rival : automatic;
  return {
    family,
    bytes,
    automatic,
    automaticSeconds,
    fastest,
    fastestSeconds: Math.min(automaticSeconds, rivalSeconds),
  };
}

/** Runs every algorithm often enough for the engine to have compiled it, and to have opened its connections. */
export async function warmUp(world: Communicator, family: Family, sampleSeconds: number): Promise<void> {
  const names = entrantsOf(world.explainAlgorithm(family));
  await race(world, timedCall(world, family, 64), names, WARM_UP_ROUNDS, sampleSeconds);
}

/** Each algorithm's seconds a call. They take turns call by call, so that a slow spell of the machine hits all alike. */
async function race(
  world: Communicator,
  call: AlgorithmRun,
  algorithms: readonly string[],
  leastRounds: number,
  sampleSeconds: number,
): Promise<number[]> {
  const { length } = algorithms;
  // A fixed order could fall into step with a periodic cost, such as a garbage collection. All ranks draw alike.
  const random = seededRandom(1);
  const timeRounds = async (rounds: number): Promise<number[]> => {
    const seconds = new Float64Array(length * rounds);
    for (let round = 0; round < rounds; round++) {
      const first = Math.floor(random() * length);
      for (let turn = 0; turn < length; turn++) {
        const index = (first + turn) % length;
        await world.barrier();
        const start = world.wtime();
        await call(algorithms[index]!);
        seconds[index * rounds + round] = world.wtime() - start;
      }
    }
    const slowest = await world.allreduce(seconds, "max");
    return algorithms.map(
      (_, index) => slowest.subarray(index * rounds, (index + 1) * rounds).sort()[rounds >> 1]!,
    );
  };
  const trial = Math.min(...(await timeRounds(1)));
  return timeRounds(Math.min(Math.max(leastRounds, Math.round(sampleSeconds / trial)), MOST_ROUNDS));
}

function timedCall(world: Communicator, family: Family, count: number): AlgorithmRun {
  const { size, rank } = world;
  const length = BLOCKWISE.includes(family) ? count * size : count;
  const [data, into] = [new Float64Array(length).fill(1), new Float64Array(length).fill(1)];
  const block = data.subarray(0, count);
  const counts = Array.from({ length: size }, (_, owner) => Math.floor((count + owner) / size));
  const root = 0;
  const calls: Record<Family, AlgorithmRun> = {
    barrier: (algorithm) => world.barrier({ algorithm }),
    bcast: (algorithm) => world.bcast(rank === root ? into : undefined, { root, into, algorithm }),
    reduce: (algorithm) => world.reduce(data, "sum", { root, into, algorithm }),
    allreduce: (algorithm) => world.allreduce(data, "sum", { into, algorithm }),
    reduceScatter: (algorithm) => world.reduceScatter(data, "sum", { counts, into, algorithm }),
    scan: (algorithm) => world.scan(data, "sum", { into, algorithm }),
    gather: (algorithm) => world.gatherv(block, { root, count, into, algorithm }),
    scatter: (algorithm) => world.scatterv(data, { root, count, into, algorithm }),
    allgather: (algorithm) => world.allgatherv(block, { count, into, algorithm }),
    alltoall: (algorithm) => world.alltoallv(data, { count, into, algorithm }),
  };
  return calls[family];
}
