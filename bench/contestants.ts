import {
  type Command,
  isInstalled,
  median,
  OPEN_MPI_TCP,
  openMpi,
  PYTHON,
  rankwire,
  times,
} from "./programs.js";

export const OURS = "Rankwire gRPC";
export const THREADS = "Rankwire threads";
export const BASELINE = "Open MPI TCP";

/** How many times each program runs. They take turns, so that a noisy minute hits all alike. */
export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

/** Two-rank programs that take case names as arguments, by column title. */
export function contestants(): Map<string, Command> {
  const all = new Map([[OURS, rankwire("bench", "-n", "2", "--json")]]);
  all.set(THREADS, rankwire("bench", "-n", "2", "--ranks-per-process", "2", "--json"));
  const mpirun = openMpi();
  if (mpirun) all.set(BASELINE, mpirun(2, OPEN_MPI_TCP)).set("Open MPI shm", mpirun(2, []));
  if (isInstalled("Gloo", [PYTHON, "-c", "import torch.distributed"], "python3-torch")) {
    all.set("Gloo", [PYTHON, "bench/peers/gloo.py"]);
  }
  return all.set("bare grpc-js", rankwire("run", "-n", "2", "bench/peers/bare-grpc.ts"));
}

/** Gives the median over the rounds, in microseconds, or undefined for a case that a program does not offer. */
export function race(
  programs: ReadonlyMap<string, Command>,
  cases: readonly string[],
  rounds = ROUNDS,
): (title: string, name: string) => number | undefined {
  const results = Array.from(
    { length: rounds },
    () => new Map([...programs].map(([title, command]) => [title, times(command, cases)])),
  );
  return (title, name) => {
    const measured = results.flatMap((round) => round.get(title)?.get(name) ?? []);
    return measured.length > 0 ? median(measured) : undefined;
  };
}
