// How tests start real processes. They run dist/, so build first. Importing this file arranges for every
// process and folder that a test file made to go when the file ends.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const ROOT = join(__dirname, "..", "..");
export const CLI = join(ROOT, "dist", "cli", "main.js");

export interface LaunchOptions {
  cwd?: string;
  /** Added to this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Standard input. Without it, the input is empty. */
  input?: string | Uint8Array;
}

export interface Finished {
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  stdoutBytes: Buffer;
  /** The lines of standard output, sorted, as ranks print in any order. */
  lines: string[];
}

export interface Running {
  child: ChildProcess;
  finished: Promise<Finished>;
  /** Resolves with the matches, once standard output and error together hold `count` of them. */
  waitFor(pattern: RegExp, count?: number): Promise<RegExpMatchArray[]>;
}

const running = new Set<ChildProcess>();
const folders: string[] = [];

afterAll(() => {
  for (const child of running) child.kill("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A new folder outside the checkout that holds these files. */
export function scratchFolder(files: Record<string, string | Uint8Array> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rankwire-test-")));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Polls until `check` gives something truthy, and returns that. */
export async function eventually<T>(check: () => T | Promise<T>, what = String(check), timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Gave up waiting until ${what}`);
}

/** Starts any command. */
export function startProcess(command: string, args: string[], options: LaunchOptions = {}): Running {
  // Tests stay on loopback, and reading a machine's extra certificates is a fifth of the time of a short job.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...options.env };
  const child = spawn(command, args, { cwd: options.cwd ?? ROOT, env });
  running.add(child);
  const [stdout, stderr]: Buffer[][] = [[], []];
  child.stdout.on("data", (chunk) => stdout.push(chunk));
  child.stderr.on("data", (chunk) => stderr.push(chunk));
  child.stdin.on("error", () => undefined).end(options.input);

  const finished = new Promise<Finished>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      running.delete(child);
      const stdoutBytes = Buffer.concat(stdout);
      const text = stdoutBytes.toString();
      const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n").sort();
      resolve({ code, signal, stdout: text, stderr: Buffer.concat(stderr).toString(), stdoutBytes, lines });
    });
  });
  const waitFor = (pattern: RegExp, count = 1) =>
    eventually(() => {
      const output = `${Buffer.concat(stdout)}\n${Buffer.concat(stderr)}`;
      const matches = [...output.matchAll(new RegExp(pattern, "gm"))];
      if (matches.length >= count) return matches;
      if (!running.has(child)) throw new Error(`It ended before it printed ${pattern}:\n${output}`);
    }, `it prints ${pattern}`);
  return { child, finished, waitFor };
}

/** Starts `rankwire ARGS…`. */
export function startRankwire(args: string[], options: LaunchOptions = {}): Running {
  return startProcess(process.execPath, [CLI, ...args], options);
}

/** Runs `rankwire ARGS…` to its end. */
export function rankwire(args: string[], options: LaunchOptions = {}): Promise<Finished> {
  return startRankwire(args, options).finished;
}

export interface JobOptions extends LaunchOptions {
  /** Options of `rankwire run`. */
  flags?: string[];
  /** The program's arguments. */
  args?: string[];
}

/** Starts a job on the text of a TypeScript program, saved as program.ts in a folder of its own. */
export function startJob(
  size: number,
  source: string,
  { flags = [], args = [], ...options }: JobOptions = {},
) {
  const folder = scratchFolder({ "program.ts": source });
  const command = ["run", "-n", String(size), ...flags, join(folder, "program.ts"), ...args];
  return startRankwire(command, { cwd: folder, ...options });
}

export function runJob(size: number, source: string, options: JobOptions = {}): Promise<Finished> {
  return startJob(size, source, options).finished;
}

/** A program whose ranks run `body`, which starts on line 1 and sees `world`. */
export function program(body: string): string {
  return `import { run } from "rankwire"; await run(async (world) => { ${body}\n});\n`;
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container nothing may reap an orphan, and a zombie still takes signals.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
