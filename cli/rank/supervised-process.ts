import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { after } from "../../lib/timer";
import type { ProcessExit } from "../../proto/generated/rankwire/internal/v1/supervision";
import { LAST_OUTPUT_MS } from "../launch/supervisor";
import { describeKill, signalExitCode, signalGroup } from "../signals";

/** Enough of standard error for an error with its stack. */
const TAIL_BYTES = 2000;
const NEWLINE = 0x0a;

/** This same command line once more, as the process of one attempt. */
export class SupervisedProcess {
  /** Resolves once the process and its children are gone. */
  readonly exited: Promise<ProcessExit>;
  readonly #child: ChildProcess;
  #tail = Buffer.alloc(0);
  #isStopping = false;
  #hasExited = false;

  constructor(environment: Readonly<Record<string, string>>) {
    this.#child = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
      env: { ...process.env, ...environment },
      stdio: ["inherit", "inherit", "pipe"],
      // In a group of its own, so that nothing of one attempt lives on into the next.
      detached: process.platform !== "win32",
    });
    this.#child.stderr?.pipe(process.stderr, { end: false });
    this.#child.stderr?.on("data", (chunk: Buffer) => {
      this.#tail = Buffer.concat([this.#tail, chunk]).subarray(-TAIL_BYTES);
    });
    this.exited = this.#follow().catch((error: unknown) => ({
      code: 1,
      detail: `could not be started: ${String(error)}`,
    }));
  }

  get group(): number | undefined {
    return this.#child.pid;
  }

  /** Signals the process, and spares its children. */
  signalAlone(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** Sends `signal` after a delay, and kills what is left at the end of the grace period. Only the first call counts. */
  stop(signal: NodeJS.Signals, delaySeconds: number, graceSeconds: number, onOverstay: () => void): void {
    if (this.#isStopping) return;
    this.#isStopping = true;
    after(delaySeconds, () => this.#signal(signal));
    after(graceSeconds, () => {
      if (!this.#hasExited) onOverstay();
      this.#signal("SIGKILL");
    });
  }

  async #follow(): Promise<ProcessExit> {
    const closed = new Promise((resolve) => this.#child.once("close", resolve));
    const [code, signal] = (await once(this.#child, "exit")) as [number, NodeJS.Signals | null];
    if (code !== 0) this.#signal("SIGKILL");
    this.#hasExited = true;
    await Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })]);
    // Whoever follows the log looks for the supervisor's words at the start of a line.
    if (this.#tail.length > 0 && this.#tail.at(-1) !== NEWLINE) process.stderr.write("\n");
    if (signal !== null)
      return { code: signalExitCode(signal), detail: describeKill(signal, this.#isStopping) };
    // An error after finalize reaches no coordinator, so the process's last words stand in for it.
    const lastWords = code === 0 ? "" : this.#tail.toString().trim();
    return { code, detail: `exited with code ${code}${lastWords && `: ${lastWords}`}` };
  }

  #signal(signal: NodeJS.Signals): void {
    if (this.#hasExited || this.group === undefined) return;
    if (!signalGroup(this.#child, signal)) this.#child.kill(signal);
  }
}
