// The entry point of a process of several ranks under the launcher. Its last arguments are `stdin=RANK` and
// `ranks=FIRST-LAST`.
import { join } from "node:path";
import { hostThreads } from "../threads/host";
import { tell } from "./rank-link";

const [first, last] = process.argv.at(-1)!.match(/\d+/g)!.map(Number) as [number, number];
const haveInput = Array.from(
  { length: last - first + 1 },
  (_, index) => process.argv.at(-2) === `stdin=${first + index}`,
);

function dieOf(signal: NodeJS.Signals): void {
  process.removeAllListeners(signal).kill(process.pid, signal);
}

hostThreads(join(__dirname, "thread-main.js"), haveInput, {
  onError: (index, { message }) =>
    tell(index, { kind: "report", text: `rank ${first + index} failed: ${message}` }),
  onExit(index, exit, isLast) {
    // The last rank ends with the process, so that the launcher outlives it.
    if (!isLast) tell(index, { kind: "exited", exit });
    else if (exit.signal) dieOf(exit.signal);
    else process.exit(exit.code);
  },
  onFatalSignal: dieOf,
});
