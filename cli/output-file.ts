import { accessSync, constants, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, MpiError } from "../lib/errors";

/** So that a long run does not end with nowhere to put its result. `flag` is where the path came from. */
export function checkWritable(path: string | undefined, flag: string): void {
  if (path === undefined) return;
  try {
    if (existsSync(path) && statSync(path).isDirectory()) throw new Error("it is a folder");
    accessSync(dirname(resolve(path)), constants.W_OK);
  } catch (thrown) {
    throw new MpiError("MPI_ERR_ARG", `cannot write ${path} (${messageOf(thrown)}): change ${flag}`);
  }
}

export function makeWritableFolder(path: string, flag: string): void {
  try {
    mkdirSync(path, { recursive: true });
    accessSync(path, constants.W_OK);
  } catch (thrown) {
    throw new MpiError("MPI_ERR_ARG", `${flag} must be a folder that you can write in: ${messageOf(thrown)}`);
  }
}

export function writeOutput(path: string, text: string): void {
  try {
    writeFileSync(path, text);
  } catch (thrown) {
    throw new MpiError("MPI_ERR_IO", `cannot write ${path}: ${messageOf(thrown)}`);
  }
}
