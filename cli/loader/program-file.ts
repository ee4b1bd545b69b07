import { realpathSync, statSync } from "node:fs";
import { MpiError } from "../../lib/errors";

export const PROGRAM_EXTENSION = /\.[cm]?[jt]s$/;

/** The real path of the program that a user named. */
export function findProgram(path: string): string {
  let isFile: boolean;
  try {
    isFile = statSync(path).isFile();
  } catch (thrown) {
    const { code, message } = thrown as NodeJS.ErrnoException;
    const reason = code === "ENOENT" ? `there is no such file (looking from ${process.cwd()})` : message;
    throw new MpiError("MPI_ERR_ARG", `cannot run ${path}: ${reason}`);
  }
  if (!isFile || !PROGRAM_EXTENSION.test(path)) {
    throw new MpiError("MPI_ERR_ARG", `cannot run ${path}: name a .ts, .mts, .js or .mjs file`);
  }
  return realpathSync(path);
}
