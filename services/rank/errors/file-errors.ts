import type { MpiErrorCode } from "../../../lib/errors";

const CLASSES: ReadonlyMap<string | undefined, MpiErrorCode> = new Map([
  ["ENOENT", "MPI_ERR_NO_SUCH_FILE"],
  ["EACCES", "MPI_ERR_ACCESS"],
  ["EPERM", "MPI_ERR_ACCESS"],
  ["EROFS", "MPI_ERR_ACCESS"],
]);

/** MPI's class for a failure of the file system. */
export function classOfFileError(thrown: unknown): MpiErrorCode {
  return CLASSES.get((thrown as NodeJS.ErrnoException).code) ?? "MPI_ERR_IO";
}
