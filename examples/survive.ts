// Counts the primes below a limit, block by block, and gets the right answer even if ranks die on the way. To
// show it, ranks 1 and 2 kill themselves.
//
//   rankwire run -n 4 --fault-tolerant survive.ts [--kill 1,2] [--limit 1000000]
import { parseArgs } from "node:util";
import { type Communicator, MpiError, run } from "rankwire";

const BLOCKS = 20;

const { values } = parseArgs({
  options: { kill: { type: "string", default: "1,2" }, limit: { type: "string", default: "1000000" } },
});
if (!/^\d{1,13}$/.test(values.limit)) throw `--limit must be a whole number, not "${values.limit}"`;
if (!/^[\d, ]*$/.test(values.kill)) throw `--kill must list ranks, such as 1,2, not "${values.kill}"`;
const limit = Number(values.limit);
const victims = values.kill.split(",").filter(Boolean).map(Number);

function isPrime(n: number): boolean {
  for (let divisor = 2; divisor * divisor <= n; divisor++) if (n % divisor === 0) return false;
  return n >= 2;
}

/** The primes of one block. Undefined if a rank died, or another rank has seen one die. */
async function tryBlock(team: Communicator, block: number): Promise<number | undefined> {
  const [from, to] = [Math.floor((block * limit) / BLOCKS), Math.floor(((block + 1) * limit) / BLOCKS)];
  let primes = 0;
  for (let n = from + team.rank; n < to; n += team.size) if (isPrime(n)) primes++;
  try {
    return await team.allreduce(primes, "sum");
  } catch (error) {
    if (!(error instanceof MpiError && ["MPI_ERR_PROC_FAILED", "MPI_ERR_REVOKED"].includes(error.code)))
      throw error;
    // Frees any rank that waits for this one.
    team.revoke();
    return undefined;
  }
}

await run(async (world) => {
  const fatalBlock = victims.includes(world.rank) ? 5 * (victims.indexOf(world.rank) + 1) : undefined;
  let team = world;
  let total = 0;
  for (let block = 0; block < BLOCKS;) {
    if (block === fatalBlock) process.kill(process.pid, "SIGKILL");
    const primes = await tryBlock(team, block);
    // A collective may succeed on some ranks and fail on others, so they agree on whether it counts.
    if (await team.agree(primes !== undefined)) {
      total += primes!;
      block++;
    } else team = await team.shrink();
  }
  if (team.rank === 0) {
    console.log(`${total} primes below ${limit}, counted by ${team.size} of ${world.size} ranks`);
    if (world.failedRanks.length > 0) console.log(`lost on the way: ranks ${world.failedRanks.join(", ")}`);
  }
});
