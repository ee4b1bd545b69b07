// What tells this rank's program from another rank's. Only the files' contents count, as hosts keep them in
// different places.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import type { ProgramVersion } from "../proto/generated/rankwire/internal/v1/coordinator";

/** A registered symbol, because the loader and the library are separate copies of this file. */
const VERSION = Symbol.for("rankwire.program-version.v1");
const thread = globalThis as { [VERSION]?: ProgramVersion | undefined };

function digestOf(contents: string | Uint8Array): string {
  return createHash("sha256").update(contents).digest("hex");
}

/** `sources` are all of the project's files in the program, if they are known. */
export function versionOf(main: string, sources?: readonly string[]): ProgramVersion {
  const digests = sources?.map((path) => digestOf(readFileSync(path)));
  return {
    name: basename(main),
    mainDigest: digestOf(readFileSync(main)),
    sourcesDigest: digests && digestOf(digests.sort().join()),
  };
}

export function declareVersion(version: ProgramVersion | undefined): void {
  thread[VERSION] = version;
}

/** What the loader declared, or else that of the file that Node was started on, as of the first call. */
export function ownProgramVersion(): ProgramVersion | undefined {
  if (VERSION in thread) return thread[VERSION];
  try {
    return (thread[VERSION] = versionOf(createRequire(__filename).resolve(process.argv[1]!)));
  } catch {
    // There is no such file under `node -e`, or in the REPL.
    return undefined;
  }
}
