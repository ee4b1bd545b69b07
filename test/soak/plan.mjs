import { seededRandom } from "../../dist/lib/random.js";

export const ROUNDS = 8;

/** What may strike each part of a job. "pause" is a stop that ends well within the lease. */
const FAULTS = {
  rank: ["kill", "kill", "stop", "pause", "cut", "cut from the coordinator", "cut from its peers"],
  coordinator: ["kill", "stop", "pause", "cut"],
  shard: ["kill", "stop", "pause", "cut"],
  redis: ["kill", "stop", "pause"],
};

/** The job and the fault of one seed. The seed fixes where in the program the fault strikes, but not the microsecond. */
export function planOf(seed) {
  const random = seededRandom(Math.imul(seed, 0x9e3779b1));
  const below = (count) => Math.floor(random() * count);
  const pick = (choices) => choices[below(choices.length)];
  const size = 3 + below(2);
  const victim = pick([
    "rank",
    "rank",
    "rank",
    "rank",
    "rank",
    "coordinator",
    "coordinator",
    "shard",
    "shard",
    "redis",
  ]);
  const isTolerant = victim === "rank" && random() < 0.5;
  const isEarly = random() < 0.08;
  return {
    seed,
    size,
    isTolerant,
    usesRedis: victim === "redis",
    victim,
    rank: below(size),
    fault: pick(FAULTS[victim]),
    /** 0 is while the processes start. */
    round: isEarly ? 0 : 1 + below(ROUNDS),
    delayMs: below(isEarly ? 400 : 15),
    answer: ROUNDS * (ROUNDS + 1) * size * (size + 1),
  };
}

export function describePlan({ seed, size, isTolerant, victim, rank, fault, round, delayMs }) {
  const moment = `${delayMs} ms after ${round === 0 ? "the start" : `round ${round} began`}`;
  const whom = victim === "rank" ? `rank ${rank}` : victim;
  return `seed ${seed}: ${size} ranks${isTolerant ? ", fault-tolerant" : ""}; ${whom}: ${fault}, ${moment}`;
}
