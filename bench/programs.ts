// The programs that the benchmark starts, from the repository's root.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export type Command = readonly [string, ...string[]];

/** Debian's Python packages are visible only to its own interpreter. */
export const PYTHON = process.env.BENCH_PYTHON ?? "/usr/bin/python3";

export const OPEN_MPI_TCP = [
  ...["--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--mca", "osc", "pt2pt"],
  ...["--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo"],
];

export const scratchFolder = mkdtempSync(join(tmpdir(), "rankwire-bench-"));
process.on("exit", () => rmSync(scratchFolder, { recursive: true, force: true }));

/** The benchmark is itself a job of one rank, whose placement must not reach the jobs that it starts. */
export const cleanEnvironment: NodeJS.ProcessEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(RANKWIRE|OTEL)_/.test(name))),
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  PYTHONDONTWRITEBYTECODE: "1",
};

export function output([file, ...args]: Command, environment: NodeJS.ProcessEnv = {}): string {
  const env = { ...cleanEnvironment, ...environment };
  return execFileSync(file, args, { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

/** Whether `probe` runs. If not, says how to install what it needs. */
export function isInstalled(what: string, [file, ...args]: Command, packages: string): boolean {
  if (spawnSync(file, args, { stdio: "ignore" }).status === 0) return true;
  console.log(
    `${what} is not installed, so its figures are left out. On Debian: apt-get install ${packages}\n`,
  );
  return false;
}

export function rankwire(...args: string[]): Command {
  return [process.execPath, "dist/cli/main.js", ...args];
}

/** Compiles the C peer, and gives the function that makes its command. Undefined without Open MPI. */
export function openMpi(): ((ranks: number, flags: readonly string[]) => Command) | undefined {
  if (!isInstalled("Open MPI", ["mpicc", "--version"], "openmpi-bin libopenmpi-dev")) return undefined;
  const program = join(scratchFolder, "open-mpi");
  output(["mpicc", "-O3", "bench/peers/open-mpi.c", "-o", program]);
  return (ranks, flags) => ["mpirun", "--oversubscribe", "-n", String(ranks), ...flags, program];
}

/** Microseconds by case name, from a program that prints one JSON object a case. */
export function parseTimes(text: string): Map<string, number> {
  const rows = text.split("\n").filter((line) => line.startsWith("{"));
  return new Map(
    rows
      .map((line) => JSON.parse(line) as { case: string; microseconds: number })
      .map((row) => [row.case, row.microseconds]),
  );
}

export function times(
  command: Command,
  cases: readonly string[],
  environment?: NodeJS.ProcessEnv,
): Map<string, number> {
  return parseTimes(output([...command, ...cases], environment));
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}
