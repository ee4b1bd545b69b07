// Finds the line of the user's program in a stack, for warnings and reports.
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE_ROOT = join(__dirname, "..");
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
export function programLineIn(stack: string): string {
  for (const match of stack.matchAll(FRAME)) {
    const file = match[1] ?? match[3]!;
    const path = file.startsWith("file://") ? fileURLToPath(file) : file;
    if (!isUsers(path)) continue;
    const nearby = relative(process.cwd(), path);
    return `${nearby.startsWith("..") ? path : nearby}:${match[2] ?? match[4]!}`;
  }
  return "";
}

/** Deeper than any call of the library. */
const STACK_FRAMES = 40;

/** Where the program made the call that is running. */
export function callersLine(): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = STACK_FRAMES;
  const error = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return programLineIn(error.stack ?? "");
}
