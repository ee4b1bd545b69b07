// Finds the line of the user's program in a stack, for warnings and reports.
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";

const PACKAGE_ROOT = join(__dirname, "..");
/** With source maps on, the frames of dist/ name the sources beside it. */
const OWN_FOLDERS = [PACKAGE_ROOT, join(PACKAGE_ROOT, "..")]
  .slice(0, PACKAGE_ROOT.endsWith(`${sep}dist`) ? 2 : 1)
  .flatMap((root) => ["services", "job", "lib", "cli", "simulator"].map((name) => join(root, name) + sep));
const BUNDLE = join(PACKAGE_ROOT, "bundle.js");

const FRAME = /^ {4}at (?:async )?(?:(.*?) \((.+):(\d+):\d+\)|(.+):(\d+):\d+)$/gm;

/** Deeper than any call of the library. */
export const STACK_FRAMES = 40;

export function pathOf(file: string): string {
  return file.startsWith("file://") ? fileURLToPath(file) : file;
}

/** Whether a script is neither Node's nor this package's. */
export function isUsers(path: string): boolean {
  if (path.startsWith("node:") || path === BUNDLE || path === "<anonymous>") return false;
  return path.endsWith(".test.ts") || !OWN_FOLDERS.some((folder) => path.startsWith(folder));
}

/** As file:line, with a path from the working folder if the file lies in it. */
export function formatLine(path: string, line: number | string): string {
  const nearby = relative(process.cwd(), path);
  return `${nearby.startsWith("..") ? path : nearby}:${line}`;
}

function* framesIn(stack: string): Generator<{ name: string | undefined; line: string }, undefined> {
  for (const match of stack.matchAll(FRAME)) {
    const path = pathOf(match[2] ?? match[4]!);
    const name = match[1] === "<anonymous>" ? undefined : match[1];
    if (isUsers(path)) yield { name, line: formatLine(path, match[3] ?? match[5]!) };
  }
}

/** The first frame outside this package, as file:line. Empty if there is none. */
export function programLineIn(stack: string): string {
  return framesIn(stack).next().value?.line ?? "";
}

/** All frames outside this package, innermost first, such as "solve (main.ts:12)". */
export function programFramesIn(stack: string): string[] {
  return [...framesIn(stack)].map(({ name, line }) => (name === undefined ? line : `${name} (${line})`));
}

/** Where the program made the call that is running. */
export function callersLine(): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = STACK_FRAMES;
  const error = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return programLineIn(error.stack ?? "");
}
