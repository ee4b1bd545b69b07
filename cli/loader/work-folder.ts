import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, MpiError } from "../../lib/errors";

/** A private folder for a compiled program, removed when this process exits. */
export function makeWorkFolder(): string {
  let folder: string;
  try {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "rankwire-")));
  } catch (thrown) {
    const detail = `cannot make a temporary folder (${messageOf(thrown)}): set TMPDIR to one that is writable`;
    throw new MpiError("MPI_ERR_IO", detail);
  }
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
