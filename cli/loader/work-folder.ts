import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, MpiError } from "../../lib/errors";

function orRefuse<T>(write: () => T): T {
  try {
    return write();
  } catch (thrown) {
    const variable = process.platform === "win32" ? "TEMP" : "TMPDIR";
    throw new MpiError(
      "MPI_ERR_IO",
      `cannot write in the temporary folder ${tmpdir()} (${messageOf(thrown)}): ` +
        `set ${variable} to one that is writable and has room`,
    );
  }
}

/** A private folder for a compiled program, removed when this process exits. */
export function makeWorkFolder(): string {
  const folder = orRefuse(() => realpathSync(mkdtempSync(join(tmpdir(), "rankwire-"))));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Writes a file in a work folder, for this user alone. */
export function writeWorkFile(path: string, contents: string | Uint8Array): void {
  orRefuse(() => writeFileSync(path, contents, { mode: 0o600 }));
}
