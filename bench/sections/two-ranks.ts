import { caseName, caseTitle, parseCase, STANDARD_CASES } from "../../cli/bench/cases.js";
import { BASELINE, contestants, OURS, race, THREADS } from "../contestants.js";
import { figure, printTable } from "../markdown.js";

/** The most that our time over gRPC should be, as a multiple of Open MPI's over TCP. */
const GOALS: Readonly<Record<(typeof STANDARD_CASES)[number], number>> = {
  "pingpong:8": 4.5,
  "pingpong:1MiB": 5,
  "burst:64": 0.7,
  barrier: 4,
  "allreduce:8": 4,
  "allreduce:64KiB": 7,
  "allreduce:16MiB": 2.5,
  "alltoall:1MiB": 6,
  "fence:1": 10,
  "fence:1000": 8,
};

/** The most that the geometric mean on threads should be, over the cases without windows. */
const THREADS_GOAL = 0.8;

export function twoRanks(): void {
  const programs = contestants();
  const titles = [...programs.keys()];
  const time = race(programs, STANDARD_CASES.map(parseCase).map(caseName));
  const rows = STANDARD_CASES.map((text) => {
    const name = caseName(parseCase(text));
    const ratio = time(OURS, name)! / (time(BASELINE, name) ?? NaN);
    return [
      caseTitle(parseCase(text)),
      ...titles.map((title) => figure(time(title, name))),
      figure(ratio),
      figure(GOALS[text]),
    ];
  });
  printTable("Two ranks, in µs:", ["Case", ...titles, "gRPC ÷ TCP", "Goal"], rows);

  const names = STANDARD_CASES.map(parseCase)
    .filter(({ kind }) => kind !== "fence")
    .map(caseName);
  const product = names.reduce(
    (all, name) => (all * time(THREADS, name)!) / (time(BASELINE, name) ?? NaN),
    1,
  );
  printTable(
    "On threads, as a multiple of Open MPI's time over TCP:",
    ["Cases", "Geometric mean", "Goal"],
    [[`the ${names.length} without windows`, figure(product ** (1 / names.length)), figure(THREADS_GOAL)]],
  );
}
