// Seeded jobs that lose ranks and coordinators, and grow. The answers come from formulas.
import { seededRandom } from "../lib/random";
import { channelOf } from "../services/rank/api/communicators/state";
import { byDepth } from "../test/support/depth";
import { simulate } from "./simulate";

const STEPS = 6;
const PARTS = 12;
const STEP_SECONDS = 0.001;
/** Step s adds s × (1 + 2 + … + PARTS). */
const ANSWER = ((STEPS * (STEPS + 1)) / 2) * ((PARTS * (PARTS + 1)) / 2);

function shareOf({ rank, size }, step: number) {
  let share = 0;
  for (let part = rank; part < PARTS; part += size) share += step * (part + 1);
  return share;
}

function orUndefined(team) {
  return (error) => {
    if (!["MPI_ERR_PROC_FAILED", "MPI_ERR_REVOKED"].includes(error.code)) throw error;
    team.revoke();
  };
}

/** Notes which communicator has each context ID, and what each agreement gave, across all ranks. */
function witness() {
  const [owners, verdicts] = [new Map(), new Map()];
  const note = (map, key, value) => {
    if (!map.has(key)) map.set(key, value);
    if (map.get(key) !== value) throw new Error(`${key} is both ${map.get(key)} and ${value}`);
  };
  return {
    made: (comm, what: string) => (note(owners, `context ${channelOf(comm).id}`, what), comm),
    agreed: (what: string, verdict) => (note(verdicts, what, verdict), verdict),
  };
}

/** Every call here but the allreduce needs the coordinator. */
async function failFast(world, { made, agreed }) {
  let total = 0;
  for (let step = 1; step <= STEPS; step++) {
    await world.compute({ seconds: (STEP_SECONDS * (world.rank + 1)) / world.size });
    const copy = made(await world.dup(), `dup ${step}`);
    const half = made(await copy.split({ color: world.rank % 2 }), `half ${world.rank % 2} of ${step}`);
    const sum = await half.allreduce(shareOf(world, step), "sum");
    total += await copy.allreduce(half.rank === 0 ? sum : 0, "sum");
    const flags = agreed(`step ${step}`, await world.agree(~(1 << world.rank)));
    if (flags !== ~(2 ** world.size - 1)) throw new Error(`agree gave ${flags}`);
  }
  return total;
}

/** Shrinks after a death, and takes in whoever waits before each step. */
async function elastic(world, { made }) {
  let team = world;
  let state = world.joined ? { step: 0, total: 0 } : { step: 1, total: 0 };
  for (;;) {
    const attempt = async () => {
      const { step, total } = await team.allreduce(state, (a, b) => (a.step >= b.step ? a : b));
      await team.compute({ seconds: (STEP_SECONDS * (team.rank + 1)) / team.size });
      const copy = made(await team.dup(), `dup of ${channelOf(team).id}`);
      const sum = await copy.allreduce(shareOf(team, step), "sum").catch(orUndefined(copy));
      if (sum === undefined) return void team.revoke();
      return { step: step + 1, total: total + sum };
    };
    const next = await attempt().catch(orUndefined(team));
    if (await team.agree(next !== undefined)) state = next;
    else team = made(await team.shrink(), `shrink of ${channelOf(team).id}`);
    if (state.step > STEPS) return state.total;
    team = made(await team.grow(), `growth of ${channelOf(team).id}`);
  }
}

function planOf(seed: number) {
  const random = seededRandom(Math.imul(seed, 0x9e3779b1));
  const below = (count: number) => Math.floor(random() * count);
  const moment = () => random() * STEPS * STEP_SECONDS;
  const size = 3 + below(4);
  const faultTolerant = random() < 0.6;
  let time = 0;
  const outages = Array.from({ length: 1 + below(3) }, () => {
    const at = time + moment() / 2 + 1e-9;
    time = at + (random() < 0.02 ? 200 : moment() / 2 + 1e-9);
    return { at, until: time };
  });
  const deaths = faultTolerant ? below(3) : Number(random() < 0.2);
  const kills = Array.from({ length: deaths }, (_, index) => ({ rank: (seed + index) % size, at: moment() }));
  const joins = faultTolerant ? Array.from({ length: below(3) }, moment) : [];
  return { seed, size, faultTolerant, outages, kills, joins };
}

/** What the plan may end in, besides the answer. */
function allowedCauses({ faultTolerant, kills, outages, size }) {
  return [
    // The coordinator may die as it tells the ranks that all have finalized, and those that heard it have left.
    /did not come back/,
    ...(outages.some(({ at, until }) => until - at > 120) ? [/lost the coordinator/] : []),
    ...(faultTolerant && 2 * kills.length <= size
      ? []
      : kills.map(({ rank }) => new RegExp(`rank ${rank}\\b`))),
  ];
}

test("seeded jobs that lose ranks and coordinators, and grow, end in the right answer or a named cause", async () => {
  const runs = byDepth({ quick: 40, full: 2000 });
  const tally = { answers: 0, grown: 0, causes: 0 };
  for (let seed = 1; seed <= runs; seed++) {
    const plan = planOf(seed);
    const [seen, answers] = [witness(), []];
    const program = async (world) => {
      answers.push(await (plan.faultTolerant ? elastic : failFast)(world, seen));
      return answers.at(-1);
    };
    const { results, message } = await simulate(plan, program).catch((error) => error);
    expect({ seed, answers }).toEqual({ seed, answers: answers.map(() => ANSWER) });
    if (results) {
      const missing = [...results.keys()].filter((rank) => results[rank] !== ANSWER);
      expect(plan.kills.map(({ rank }) => rank)).toEqual(expect.arrayContaining(missing));
      tally.answers++;
      tally.grown += Number(results.length > plan.size);
      continue;
    }
    const [unfinished, ...others] = allowedCauses(plan);
    const isAllowed =
      others.some((cause) => cause.test(message)) || (unfinished.test(message) && answers.length > 0);
    expect(isAllowed ? "" : message).toBe("");
    tally.causes++;
  }
  if (process.env.RANKWIRE_TEST_DEPTH) console.log(tally);
  expect(tally.answers).toBeGreaterThan(0.7 * runs);
  expect(tally.grown).toBeGreaterThan(0.2 * runs);
});

test("messages, collectives and fences go on during an outage, and a call that needs the coordinator waits", async () => {
  const { results } = await simulate({ size: 3, outages: [{ at: 1, until: 50 }] }, async (world) => {
    const window = await world.createWindow(new Int32Array(1));
    const copy = await world.dup();
    await world.compute({ seconds: 2 });
    await window.fence();
    await window.accumulate(Int32Array.of(1), "sum", { target: 0 });
    await window.fence();
    const sum = await copy.bcast(window.local[0], { root: 0 });
    const before = world.wtime();
    const later = await world.createWindow(new Int32Array(1));
    await Promise.all([window.free(), later.free()]);
    return [sum, Math.round(before), Math.round(world.wtime())];
  });
  expect(results).toEqual(new Array(3).fill([3, 2, 50]));
});

test("a revocation that is made during an outage reaches the others", async () => {
  const { results } = await simulate({ size: 2, outages: [{ at: 1, until: 5 }] }, async (world) => {
    const copy = await world.dup();
    if (world.rank === 1) return copy.recv().catch(({ code }) => code);
    await world.compute({ seconds: 2 });
    copy.revoke();
  });
  expect(results[1]).toBe("MPI_ERR_REVOKED");
});

test("a rank that asks late gets its context, after many roll calls and a new coordinator", async () => {
  const { results } = await simulate({ size: 2, outages: [{ at: 1, until: 2 }] }, async (world) => {
    if (world.rank === 1) await world.compute({ seconds: 3 });
    const window = world.createWindow(new Int32Array(1));
    if (world.rank === 0) for (let count = 0; count < 1000; count++) (await world.self.dup()).free();
    const made = await window;
    await made.fence();
    await made.put(Int32Array.of(7 + world.rank), { target: 1 - world.rank });
    await made.fence();
    const [put] = made.local;
    await made.free();
    return put;
  });
  expect(results).toEqual([8, 7]);
});

test("grow appends the ranks that wait, whose world it is, and gives a copy when none do", async () => {
  const { results } = await simulate({ size: 3, joins: [1, 1] }, async (world) => {
    const describe = async (team) => [team.rank, team.joined, await team.allgather(world.joined)];
    if (world.joined) return describe(world);
    const team = await world.split({ color: Number(world.rank === 1), key: -world.rank });
    if (world.rank === 1) return "apart";
    expect((await team.grow()).compare(team)).toBe("congruent");
    await world.compute({ seconds: 2 });
    return describe(await team.grow());
  });
  const all = [false, false, true, true];
  expect(results).toEqual([[1, false, all], "apart", [0, false, all], [2, true, all], [3, true, all]]);
});

test("grow beside agree is a disagreement, and takes nobody in", async () => {
  const { results } = await simulate({ size: 2, joins: [0] }, (world) =>
    (world.rank === 0 ? world.grow() : world.agree(true)).catch(({ message }) => message),
  );
  expect(results).toEqual(
    new Array(2).fill(expect.stringMatching("rank 0 called grow, but rank 1 called agree")),
  );
});

test("outages that overlap are refused", async () => {
  const outages = [
    { at: 1, until: 3 },
    { at: 2, until: 4 },
  ];
  await expect(simulate({ size: 2, outages }, () => 0)).rejects.toThrow("before the next one");
});
