// The entry point of a process of one rank under the launcher.
import { ignoreDebugSignal } from "../signals";
import { runLaunchedRank } from "./launched-rank";

/** Node queues writes to a pipe in memory and drops them at exit. A rank that never yields would never send them. */
function writeAtOnce(stream: NodeJS.WriteStream): void {
  (stream as { _handle?: { setBlocking?(blocking: boolean): void } })._handle?.setBlocking?.(true);
}

ignoreDebugSignal();
writeAtOnce(process.stdout);
writeAtOnce(process.stderr);
runLaunchedRank(0);
