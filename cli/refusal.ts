import { MpiError, toFailure } from "../lib/errors";

export const USAGE_EXIT_CODE = 2;

/** Prints why a command cannot go on, and gives its exit code. */
export function reportRefusal(thrown: unknown): number {
  // Anything but an MpiError is a fault of ours, and its stack is worth having.
  if (!(thrown instanceof MpiError)) throw thrown;
  process.stderr.write(`rankwire: ${toFailure(thrown).detail}\n`);
  return thrown.code === "MPI_ERR_ARG" ? USAGE_EXIT_CODE : 1;
}
