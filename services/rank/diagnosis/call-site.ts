import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Operation } from "../messaging/operation";

const PACKAGE_ROOT = join(__dirname, "..", "..", "..");
/** With source maps on, the frames of dist/ name the sources beside it. */
const OWN_FOLDERS = [PACKAGE_ROOT, join(PACKAGE_ROOT, "..")]
  .slice(0, PACKAGE_ROOT.endsWith(`${sep}dist`) ? 2 : 1)
  .flatMap((root) => ["services", "job", "lib", "cli", "simulator"].map((name) => join(root, name) + sep));
const BUNDLE = join(PACKAGE_ROOT, "bundle.js");

const FRAME = /^ {4}at (?:async )?(?:.*? \((.+):(\d+):\d+\)|(.+):(\d+):\d+)$/gm;

function isUsers(path: string): boolean {
  if (path.startsWith("node:") || path === BUNDLE) return false;
  return path.endsWith(".test.ts") || !OWN_FOLDERS.some((folder) => path.startsWith(folder));
}

/** The first frame outside this package, as file:line. Empty if there is none. */
function siteIn(stack: string): string {
  for (const match of stack.matchAll(FRAME)) {
    const file = match[1] ?? match[3]!;
    const path = file.startsWith("file://") ? fileURLToPath(file) : file;
    if (!isUsers(path)) continue;
    const nearby = relative(process.cwd(), path);
    return `${nearby.startsWith("..") ? path : nearby}:${match[2] ?? match[4]!}`;
  }
  return "";
}

/** Each look at a stack leaves a promise behind until the call ends, and a call may wait for days. */
export class CallSites {
  readonly #known = new WeakMap<Operation, Promise<string>>();

  of(operation: Operation): Promise<string> {
    if (!operation.request.observed) return Promise.resolve("");
    const site = this.#known.get(operation) ?? operation.awaitingStack().then(siteIn);
    this.#known.set(operation, site);
    return site;
  }
}
