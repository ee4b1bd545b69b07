import { printTable } from "../markdown.js";
import { output, rankwire } from "../programs.js";

const CASES = {
  "flood-small": "a million messages of 8 B",
  "flood-eager": "4 GiB in messages of 128 KiB",
  "flood-large": "4 GiB in messages of 16 MiB",
  posted: "receives posted first",
  unexpected: "messages sent first",
};

export function scale(): void {
  const rows = Object.entries(CASES).map(([name, title]) => [
    title,
    output(rankwire("run", "-n", "2", "bench/sections/scale-ranks.ts", name)).trim(),
  ]);
  printTable(
    "Floods of a sleeping receiver (budget: 64 MiB), and matching in reverse order:",
    ["Case", "Result"],
    rows,
  );
}
