import { race } from "../contestants.js";
import { figure, printTable } from "../markdown.js";
import { type Command, isInstalled, OPEN_MPI_TCP, PYTHON, rankwire } from "../programs.js";

const EPOCHS = new Map([
  ["noPrecede", "a put"],
  ["noPut", "a get from the rank's own part"],
  ["noSucceed", "a put, on parts of 8 MiB"],
  ["noStore", "a put, on parts of 8 MiB"],
]);
const STATES = ["off", "on"];

/** What each fence assertion saves, beside what it saves in Open MPI. */
export function assertions(): void {
  const programs = new Map<string, Command>([
    ["Rankwire", rankwire("run", "-n", "2", "bench/sections/assertions-ranks.ts")],
  ]);
  if (isInstalled("mpi4py", [PYTHON, "-c", "import mpi4py"], "python3-mpi4py"))
    programs.set("mpi4py", ["mpirun", "-n", "2", ...OPEN_MPI_TCP, PYTHON, "bench/peers/assertions.py"]);
  const casesOf = (assertion: string): string[] => STATES.map((state) => `${assertion}:${state}`);
  const time = race(programs, [...EPOCHS.keys()].flatMap(casesOf));
  const titles = [...programs.keys()];
  printTable(
    "Two fences around one operation, on a window with noLocks, in µs:",
    ["Assertion", "Operation", ...titles.flatMap((title) => STATES.map((state) => `${title}, ${state}`))],
    [...EPOCHS].map(([assertion, operation]) => [
      assertion,
      operation,
      ...titles.flatMap((title) => casesOf(assertion).map((name) => figure(time(title, name)))),
    ]),
  );
}
