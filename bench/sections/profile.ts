import { statSync } from "node:fs";
import { join } from "node:path";
import { ROUNDS } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { median, output, rankwire, scratchFolder } from "../programs.js";

const PAGE = join(scratchFolder, "report.html");
const HEAT = ["examples/heat.ts", "--out", join(scratchFolder, "heat.png")];

const CASES: readonly (readonly [title: string, ranks: number, program: readonly string[]])[] = [
  ["heat, 2 ranks", 2, HEAT],
  ["heat, 4 ranks", 4, HEAT],
  ["heat, 2 ranks, 1,024² cells", 2, [...HEAT, "--size", "1024", "--steps", "1000"]],
  ["a million calls, 2 ranks", 2, ["bench/sections/profile-ranks.ts"]],
];

function secondsOf(args: readonly string[]): number {
  const startMs = performance.now();
  output(rankwire("run", ...args));
  return (performance.now() - startMs) / 1000;
}

export function profile(): void {
  const rows = CASES.map(([title, ranks, program]) => {
    const rounds = Array.from({ length: ROUNDS }, () =>
      [[], ["--profile", PAGE]].map((flags) => secondsOf(["-n", String(ranks), ...flags, ...program])),
    );
    const [off, on] = [0, 1].map((column) => median(rounds.map((round) => round[column]!)));
    return [title, ...[off, on, on! / off!, statSync(PAGE).size / 1000].map(figure)];
  });
  printTable(
    "The whole command without and with --profile, in seconds (goal: heat within 1.1 times):",
    ["Case", "Off", "On", "Ratio", "Page, kB"],
    rows,
  );
}
