// Tasks of a scheduler have no secret in common, but the hosts of a cluster share their users' home folders.
import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf, MpiError } from "../../lib/errors";
import { readTokenFile } from "../access-flags";

/** A link appears whole and never replaces a file, also on NFS, so all tasks that race here read the same token. */
function makeToken(path: string): void {
  const draft = `${path}.${randomBytes(8).toString("hex")}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${randomBytes(20).toString("hex")}\n`, { mode: 0o600 });
    linkSync(draft, path);
    process.stderr.write(`rankwire: made the token ${path}, which every host of a job must see\n`);
  } catch (error) {
    if (existsSync(path)) return;
    throw new MpiError(
      "MPI_ERR_ACCESS",
      `cannot make the token ${path} (${messageOf(error)}): set RANKWIRE_TOKEN`,
    );
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** This user's token, which the first job makes. */
export function homeToken(): string {
  const path = join(homedir(), ".rankwire", "token");
  if (!existsSync(path)) makeToken(path);
  return readTokenFile(path);
}
