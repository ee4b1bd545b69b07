import { execFileSync } from "node:child_process";
import { join } from "node:path";
import {
  type Command,
  isInstalled,
  median,
  OPEN_MPI_TCP,
  openMpi,
  PYTHON,
  rankwire,
  scratchFolder,
  times,
} from "./programs.js";

export const BASELINE = "Open MPI TCP";
export const GLOO = "Gloo";

const OVER_TCP = ["--nodes", "2"];

/** The flags that give two ranks each kind of link: TCP, a Unix socket, and shared memory. */
export const LAYOUTS: ReadonlyMap<string, readonly string[]> = new Map([
  ["TCP", OVER_TCP],
  ["One host", []],
  ["Threads", ["--ranks-per-process", "2"]],
]);

/** How many times each program runs. They take turns, so that a noisy minute hits all alike. */
export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

function withTls(command: Command): Command {
  const [cert, key] = [join(scratchFolder, "tls.crt"), join(scratchFolder, "tls.key")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=bench";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  const settings = [`CERT=${cert}`, `KEY=${key}`, `CA=${cert}`, "SERVER_NAME=bench"];
  return ["env", ...settings.map((setting) => `RANKWIRE_TLS_${setting}`), ...command];
}

/** Two-rank programs that take case names as arguments, by column title. */
export function contestants(): Map<string, Command> {
  const ours = (flags: readonly string[]): Command => rankwire("bench", "-n", "2", ...flags, "--json");
  const all = new Map([...LAYOUTS].map(([title, flags]) => [title, ours(flags)]));
  if (isInstalled("OpenSSL", ["openssl", "version"], "openssl")) all.set("TLS", withTls(ours(OVER_TCP)));
  const mpirun = openMpi();
  if (mpirun) all.set(BASELINE, mpirun(2, OPEN_MPI_TCP)).set("Open MPI shm", mpirun(2, []));
  if (isInstalled(GLOO, [PYTHON, "-c", "import torch.distributed"], "python3-torch"))
    all.set(GLOO, [PYTHON, "bench/peers/gloo.py"]);
  return all;
}

/** Times cases after a warm-up of at most 1,000 calls. */
export function shortJob(ranks: number, ...flags: string[]): Command {
  return rankwire("run", "-n", String(ranks), ...flags, "bench/sections/short-job-ranks.ts");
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
