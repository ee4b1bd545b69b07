// The launcher that `launch` and `createPool` start. It is `rankwire run`, except that the job's first cause goes to
// the application and not to standard error, and that the job ends with the application.
import { CALLER_VARIABLE } from "../../job/caller/link";
import { leaveInheritedPlace } from "../../job/inherited-place";
import { type Failure, toFailure } from "../../lib/errors";
import { runCommand } from "../commands/run";
import { ignoreDebugSignal } from "../signals";

function tell(failure: Failure): void {
  // With a callback, an application that is gone raises no error.
  process.send!(failure, () => undefined);
}

ignoreDebugSignal();
const address = process.env[CALLER_VARIABLE];
leaveInheritedPlace(process.env);
process.env[CALLER_VARIABLE] = address;
process.on("disconnect", () => process.emit("SIGTERM", "SIGTERM") || process.exit(1));
process.channel!.unref();
if (!process.connected) process.exit(1);

runCommand((detail) => tell({ code: "MPI_ERR_PROC_FAILED", detail }))
  .configureOutput({ outputError: () => undefined })
  .exitOverride()
  .parseAsync()
  .catch((thrown: unknown) => {
    const { code, detail } = toFailure(thrown, "MPI_ERR_ARG");
    tell({ code, detail: detail.replace(/^error: /, "") });
    process.exitCode = 1;
  });
