import { race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { rankwire } from "../programs.js";

/** The last needs more scratch memory than a communicator keeps. */
const CASES = new Map([
  ["allreduce, 8 B", "allreduce:8"],
  ["allreduce, 1 MiB", `allreduce:${2 ** 20}`],
  ["alltoallv, 256 MiB", `alltoallv:${2 ** 28}`],
]);
const FORMS = ["plain", "persistent"];

/** What a persistent collective saves over the plain call. Threads have the cheapest messages, so it shows most. */
export function persistent(): void {
  const command = rankwire(
    "run",
    "-n",
    "2",
    "--ranks-per-process",
    "2",
    "bench/sections/persistent-ranks.ts",
  );
  const namesOf = (name: string): string[] => FORMS.map((form) => `${name}:${form}`);
  const time = race(new Map([["Threads", command]]), [...CASES.values()].flatMap(namesOf));
  printTable(
    "Collectives in place on two threads, in µs:",
    ["Call", "Plain", "Persistent"],
    [...CASES].map(([title, name]) => [title, ...namesOf(name).map((form) => figure(time("Threads", form)))]),
  );
}
