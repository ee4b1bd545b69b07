// Solves -u'' = 1 on a rod by Jacobi sweeps, on whichever ranks there are. It shrinks when one dies, takes in those
// that wait to join, and gets the same answer to the last bit.
//
//   rankwire run -n 4 --fault-tolerant regrow.ts [--sweeps 200] [--kill 1]
//
// --kill has that rank kill itself a quarter of the way. Where ranks can join, as on the chart, --wait-for N
// pauses half way until there are N ranks.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { blockRange, type Communicator, MpiError, run } from "rankwire";

const POINTS = 64;

interface State {
  readonly sweep: number;
  readonly u: Float64Array;
}

const text = { type: "string" } as const;
const { values } = parseArgs({
  options: { sweeps: { ...text, default: "200" }, kill: text, "wait-for": text },
});
for (const [name, value] of Object.entries(values))
  if (!/^\d{1,9}$/.test(value)) throw `--${name} must be a whole number, not "${value}"`;
const sweeps = Number(values.sweeps);

/** The state after one more sweep. Every rank holds all of it, so a death loses nothing. */
async function sweepOnce(team: Communicator, own: State): Promise<State> {
  // Rank 0 is the oldest, and newcomers learn the state from it.
  const { sweep, u } = await team.bcast(own, { root: 0 });
  if (sweep === sweeps >> 1 && team.size < Number(values["wait-for"])) return sleep(100, { sweep, u });
  const { start, end } = blockRange(POINTS, team);
  const next = new Float64Array(POINTS);
  for (let i = start; i < end; i++) next[i] = ((u[i - 1] ?? 0) + (u[i + 1] ?? 0) + (POINTS + 1) ** -2) / 2;
  return { sweep: sweep + 1, u: await team.allreduce(next, "sum") };
}

await run(async (world) => {
  let team = world;
  let state: State = { sweep: 0, u: new Float64Array(POINTS) };
  const isVictim = !world.joined && String(world.rank) === values.kill;
  while (state.sweep < sweeps) {
    if (isVictim && state.sweep === sweeps >> 2) process.kill(process.pid, "SIGKILL");
    const next = await sweepOnce(team, state).catch((error: unknown) => {
      if (!(error instanceof MpiError && ["MPI_ERR_PROC_FAILED", "MPI_ERR_REVOKED"].includes(error.code)))
        throw error;
      // Frees any rank that waits for this one.
      team.revoke();
    });
    const before = team;
    if (!(await team.agree(next !== undefined))) team = await team.shrink();
    else if ((state = next!).sweep < sweeps) team = await team.grow();
    if (team.rank === 0 && team.size !== before.size) console.log(`sweep ${state.sweep}: ${team.size} ranks`);
    if (before !== team && before !== world) before.free();
  }
  if (team.rank === 0)
    console.log(`u(1/2) = ${state.u[POINTS / 2]!} after ${sweeps} sweeps, on ${team.size} ranks`);
});
