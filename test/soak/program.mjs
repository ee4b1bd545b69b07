// What each rank of a soak run does. It prints its progress, so that a fault can strike in mid-job, and its answer.
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "rankwire";
import { ROUNDS } from "./plan.mjs";

/** Above the eager limit that the soak sets, so that it moves by RTS, CTS and chunks. */
const RING_ELEMENTS = 40_000;

/** Each round adds 4 × round × (1 + 2 + … + size), a quarter by each of four ways. */
async function failFast(world) {
  const { rank, size } = world;
  const window = await world.createWindow(new Float64Array(2));
  let total = 0;
  for (let round = 1; round <= ROUNDS; round++) {
    if (rank === 0) console.log(`round ${round}`);
    const share = round * (rank + 1);
    const ring = { dest: (rank + 1) % size, source: (rank + size - 1) % size };
    const { data } = await world.sendrecv(new Float64Array(RING_ELEMENTS).fill(share), ring);
    total += (await world.allreduce(share, "sum")) + (await world.allreduce(data.at(-1), "sum"));
    await window.fence();
    await window.accumulate(Float64Array.of(share), "sum", { target: 0 });
    await window.fence();
    await window.lock(0);
    const [before] = await window.get({ target: 0, offset: 1, count: 1 });
    await window.put(Float64Array.of(before + share), { target: 0, offset: 1 });
    await window.unlock(0);
  }
  await window.fence();
  const [fenced, locked] = await world.bcast(window.local, { root: 0 });
  await window.free();
  return total + fenced + locked;
}

function orUndefined(error) {
  if (!["MPI_ERR_PROC_FAILED", "MPI_ERR_REVOKED"].includes(error.code)) throw error;
}

/** The same sum, with the dead ranks' shares taken over by the survivors, and by those that join. */
async function faultTolerant(world) {
  const window = world.joined ? undefined : await world.allocateWindow(Float64Array, 1).catch(orUndefined);
  let team = world;
  let state = { round: 1, total: 0 };
  while (state.round <= ROUNDS) {
    if (team.rank === 0) console.log(`round ${state.round}`);
    // A rank that dies with the lock must not keep it.
    if (window && (await window.lock(0).then(() => true, orUndefined)))
      await sleep(1).then(() => window.unlock(0));
    const next = await playRound(team, state).catch(orUndefined);
    if (next === undefined) team.revoke();
    if (!(await team.agree(next !== undefined))) team = await team.shrink();
    else if ((state = next).round <= ROUNDS) team = await team.grow();
  }
  await window?.free().catch(orUndefined);
  return state.total;
}

async function playRound(team, own) {
  const { round, total } = await team.bcast(own, { root: 0 });
  let share = 0;
  for (let part = team.rank; part < process.env.RANKWIRE_SIZE; part += team.size)
    share += 4 * round * (part + 1);
  const sums = await team.allreduce(new Float64Array(RING_ELEMENTS).fill(share), "sum");
  return { round: round + 1, total: total + sums.at(-1) };
}

process.on("SIGUSR2", () => {
  throw new Error("struck");
});
const answer = await run(process.env.RANKWIRE_FAULT_TOLERANT ? faultTolerant : failFast);
console.log(`answer ${answer}`);
