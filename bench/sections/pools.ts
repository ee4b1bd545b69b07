import { createPool } from "rankwire";
import { ROUNDS } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { isInstalled, median, OPEN_MPI_TCP, output, PYTHON, rankwire } from "../programs.js";

const CALLS = 1000;
const ITEMS = "100000";

/** The mean time of a call in the pool's first thousand, and in its sixth. */
async function callMicroseconds(ranksPerProcess: number): Promise<number[]> {
  await using pool = await createPool("bench/sections/pool-ranks.ts", { size: 4, ranksPerProcess });
  const means: number[] = [];
  while (means.length < 6) {
    const startMs = performance.now();
    for (let call = 0; call < CALLS; call++) await pool.run(call);
    means.push((1000 * (performance.now() - startMs)) / CALLS);
  }
  return [means[0]!, means.at(-1)!];
}

export async function poolsAndSweeps(): Promise<void> {
  const rows = [
    ["Processes", ...(await callMicroseconds(1)).map(figure)],
    ["Threads", ...(await callMicroseconds(4)).map(figure)],
  ];
  printTable("A call on a pool of four ranks, in µs (goal: 1,000):", ["Ranks", "First 1,000", "Later"], rows);

  const hasMpi4py = isInstalled("mpi4py", [PYTHON, "-c", "import mpi4py"], "python3-mpi4py");
  const mpi4py = [...OPEN_MPI_TCP, PYTHON, "-m", "mpi4py.futures", "bench/peers/sweep.py", ITEMS];
  const rounds = Array.from({ length: ROUNDS }, () => [
    ...(JSON.parse(output(rankwire("run", "-n", "4", "bench/sections/sweep-ranks.ts", ITEMS))) as number[]),
    hasMpi4py
      ? Number(
          output(["mpirun", "--oversubscribe", "-n", "4", "--mca", "mpi_yield_when_idle", "1", ...mpi4py]),
        )
      : NaN,
  ]);
  const [first, later, peer] = [0, 1, 2].map((column) => median(rounds.map((round) => round[column]!)));
  printTable(
    "100,000 trivial items on three workers, in ms (goal: a ratio of 1):",
    ["First sweep", "Later sweeps", "MPIPoolExecutor", "Later ÷ peer"],
    [[first, later, peer, later! / peer!].map(figure)],
  );
}
