import { figure, printTable } from "../markdown.js";
import { output, parseTimes, rankwire } from "../programs.js";

export function exactSums(): void {
  const times = parseTimes(output(rankwire("run", "-n", "2", "bench/sections/exact-sums-ranks.ts")));
  const names = [...times.keys()].filter((name) => !name.startsWith("exact "));
  printTable(
    "Exact sums of float64 values, two ranks, in µs:",
    ["Case", "Ordinary", "Exact", "Ratio"],
    names.map((name) => {
      const [ordinary, exact] = [times.get(name)!, times.get(`exact ${name}`)!];
      return [name, ...[ordinary, exact, exact / ordinary].map(figure)];
    }),
  );
}
