import { caseName, caseTitle, parseCase, STANDARD_CASES } from "../../cli/bench/cases.js";
import { BASELINE, contestants, GLOO, LAYOUTS, race, ROUNDS, shortJob } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, median, OPEN_MPI_TCP, openMpi, output, rankwire } from "../programs.js";

const CASES = STANDARD_CASES.map(parseCase).filter(({ kind }) => kind !== "fence");
const NAMES = CASES.map(caseName);

/** The most that the geometric mean should be, as a multiple of Open MPI's time over TCP. */
const GOALS: Readonly<Record<string, number>> = { TCP: 1.7, "One host": 1.1, Threads: 0.4 };

function compare(heading: string, programs: ReadonlyMap<string, Command>): void {
  const titles = [...programs.keys()];
  const time = race(programs, NAMES);
  const ratio = (title: string, peer: string, name: string): number =>
    (time(title, name) ?? NaN) / (time(peer, name) ?? NaN);
  const mean = (title: string): number =>
    NAMES.reduce((product, name) => product * ratio(title, BASELINE, name), 1) ** (1 / NAMES.length);
  printTable(
    heading,
    ["Case", ...titles],
    [
      ...CASES.map((one) => [caseTitle(one), ...titles.map((title) => figure(time(title, caseName(one))))]),
      [`geometric mean ÷ ${BASELINE}`, ...titles.map(mean).map(figure)],
      ["goal for that mean", ...titles.map((title) => figure(GOALS[title]))],
    ],
  );
  if (!programs.has(GLOO)) return;
  const worst = Math.max(...NAMES.map((name) => ratio("TCP", GLOO, name)));
  console.log(`Over TCP, the worst case takes ${figure(worst)} times as long as with Gloo (goal: 1).\n`);
}

export function twoRanks(): void {
  compare("Two ranks, in µs:", contestants());
}

/** The same cases as a short job meets them. */
export function shortJobs(): void {
  const programs = new Map([...LAYOUTS].map(([title, flags]) => [title, shortJob(2, ...flags)]));
  const mpirun = openMpi();
  if (mpirun) programs.set(BASELINE, mpirun(2, OPEN_MPI_TCP));
  compare("Two ranks after at most 1,000 calls, in µs:", programs);
}

export function firstCalls(): void {
  const rows = [...LAYOUTS].map(([title, flags]) => {
    const command = rankwire("run", "-n", "2", ...flags, "bench/sections/first-calls-ranks.ts");
    const runs = Array.from({ length: ROUNDS }, () => JSON.parse(output(command)) as number[]);
    const medians = runs[0]!.map((_, column) => median(runs.map((run) => run[column]!)));
    return [title, ...[...medians, medians[0]! / medians.at(-1)!].map(figure)];
  });
  printTable(
    "A job's allreduces of 8 B, in µs each (goal: the first 1,000 within 3 times the steady time):",
    ["Ranks", "First 1,000", "Next 9,000", "Steady", "First ÷ steady"],
    rows,
  );
}
