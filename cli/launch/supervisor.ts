import { fstatSync } from "node:fs";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { describeOverstay } from "../../job/report";
import { formatRanks } from "../../lib/rank-list";
import { after } from "../../lib/timer";
import { ENDING_SIGNALS, signalExitCode, USER_SIGNALS } from "../signals";
import { type Guardian, startGuardian } from "./guardian";
import { MergedOutput } from "./output";
import { type LaunchedRank, type ProcessOptions, RankProcess } from "./rank-process";
import { type JobOutcome, Verdict } from "./verdict";

/** After a failure, ranks that are not computing end by themselves, through their own `finally` blocks. */
export const UNWIND_SECONDS = 0.5;

/** A process that a rank left running may hold its output open for ever. */
export const LAST_OUTPUT_MS = 1000;

export interface SupervisorOptions extends ProcessOptions {
  readonly size: number;
  readonly tagOutput: boolean;
  readonly graceSeconds: number;
  /** Removed even if this process is killed. */
  readonly folder: string;
  /** Takes the first cause of a failure, which is otherwise printed. */
  readonly onCause?: ((cause: string) => void) | undefined;
}

function isOneDestination(): boolean {
  const [stdout, stderr] = [fstatSync(1), fstatSync(2)];
  return stdout.ino !== 0 && stdout.ino === stderr.ino && stdout.dev === stderr.dev;
}

/** Owns a job's processes: their output, the signals that they get, and their end when one fails. */
export class Supervisor {
  readonly ranks: readonly LaunchedRank[];
  readonly #processes: readonly RankProcess[];
  /** The ranks that have exited or are dismissed. */
  readonly #gone = new Set<number>();
  /** The ranks that were still running at the end of the grace period. */
  readonly #overstayed = new Set<number>();
  readonly #options: SupervisorOptions;
  readonly #verdict: Verdict;
  readonly #guardian: Guardian;
  readonly #stdout: MergedOutput;
  readonly #stderr: MergedOutput;
  readonly #forwarded: Promise<void>[] = [];
  readonly #cancelTimers: (() => void)[] = [];
  readonly #signalHandlers = new Map<NodeJS.Signals, () => void>();
  #wasSignalled = false;

  constructor(options: SupervisorOptions) {
    this.#options = options;
    this.#verdict = new Verdict(options.size);
    this.#stdout = new MergedOutput(process.stdout, (error) => this.#onBrokenOutput(error));
    // Two queues into one pipe could cut into each other's lines.
    this.#stderr = isOneDestination() ? this.#stdout : new MergedOutput(process.stderr, () => undefined);
    this.#handleSignals();
    this.#guardian = startGuardian(options.graceSeconds, options.folder);
    const length = Math.ceil(options.size / options.ranksPerProcess);
    this.#processes = Array.from({ length }, (_, index) => this.#spawn(index * options.ranksPerProcess));
    this.ranks = this.#processes.flatMap(({ ranks }) => ranks);
    this.#updateGuardian();
  }

  /** The ranks that have not exited, and are not dismissed. */
  get remaining(): number[] {
    return [...this.ranks.keys()].filter((rank) => !this.#gone.has(rank));
  }

  get isStopping(): boolean {
    return this.#verdict.mustStop;
  }

  /** Writes to standard error, between the ranks' lines. */
  say(text: string): void {
    this.#stderr.say(text);
  }

  sayCause(cause: string): void {
    if (this.#options.onCause) this.#options.onCause(cause);
    else this.say(`rankwire: ${cause}`);
  }

  /** Tells the verdict of an event, and ends the job if it has failed. */
  judge(event: (verdict: Verdict) => void): void {
    event(this.#verdict);
    if (this.#verdict.mustStop && this.#cancelTimers.length === 0) {
      const unwindSeconds = Math.min(UNWIND_SECONDS, this.#options.graceSeconds / 2);
      this.#cancelTimers.push(after(unwindSeconds, () => this.#signalAll("SIGTERM")));
      this.#killAfterGrace();
    }
  }

  /** A fault-tolerant job goes on without this rank, whose process may be only frozen. It is spared while another rank lives in it. */
  dismiss(rank: number, cause: string): void {
    if (!this.#verdict.mustStop)
      this.say(`rankwire: warning: the job goes on without rank ${rank}: ${cause}`);
    this.#gone.add(rank);
    const child = this.ranks[rank]!.process;
    if (child.ranks.every(({ rank }) => this.#gone.has(rank))) child.signal("SIGKILL");
  }

  /** Ends ranks that have not been started. */
  cancel(): void {
    this.#verdict.end({ exitCode: 1 });
    this.#signalAll("SIGKILL");
  }

  /** Waits for every rank and all output, prints the first cause of failure, and gives the outcome. */
  async finish(): Promise<JobOutcome> {
    await Promise.all(this.#processes.map(({ exited }) => exited));
    for (const [signal, handler] of this.#signalHandlers) process.off(signal, handler);
    this.#stdout.drain();
    this.#stderr.drain();
    // The extra turn reads what is waiting, should this process have been stalled past the limit.
    const limit = sleep(LAST_OUTPUT_MS, undefined, { ref: false }).then(() => nextTurn());
    await Promise.race([Promise.all(this.#forwarded), limit]);
    for (const { outputs } of this.ranks) {
      outputs?.stdout.destroy();
      outputs?.stderr.destroy();
    }
    await Promise.all(this.#forwarded);
    for (const cancel of this.#cancelTimers) cancel();
    const { outcome } = this.#verdict;
    if (outcome.message !== undefined) this.sayCause(outcome.message);
    if (this.#overstayed.size > 0) {
      const ranks = formatRanks([...this.#overstayed]);
      this.say(`rankwire: ${describeOverstay(ranks, this.#options.graceSeconds)}`);
    }
    return outcome;
  }

  #spawn(first: number): RankProcess {
    const { size, ranksPerProcess, tagOutput } = this.#options;
    const ranks = Array.from({ length: Math.min(ranksPerProcess, size - first) }, (_, at) => first + at);
    const child = new RankProcess(ranks, this.#options, (rank, news) => {
      if (news.kind === "overstayed") this.#overstayed.add(rank);
      else this.judge((verdict) => verdict.heard(rank, news));
    });
    for (const { rank, outputs, exited } of child.ranks) {
      if (outputs) {
        const tag = tagOutput ? `[${rank}] ` : "";
        this.#forwarded.push(this.#stdout.forward(outputs.stdout, tag));
        this.#forwarded.push(this.#stderr.forward(outputs.stderr, tag));
      }
      void exited.then((exit) => {
        this.#gone.add(rank);
        this.judge((verdict) => verdict.exited(rank, exit));
      });
    }
    void child.exited.then(() => {
      if (this.#verdict.mustStop) child.killOrphans();
      this.#updateGuardian();
    });
    return child;
  }

  #updateGuardian(): void {
    this.#guardian.guard(this.#processes.flatMap(({ group }) => group ?? []));
  }

  #handleSignals(): void {
    for (const signal of ENDING_SIGNALS) this.#signalHandlers.set(signal, () => this.#onEndingSignal(signal));
    if (process.platform !== "win32") {
      for (const signal of USER_SIGNALS)
        this.#signalHandlers.set(signal, () => this.#processes.forEach((child) => child.signalAlone(signal)));
      // Ranks are outside the terminal's process group, so Ctrl-Z and `fg` reach them only through here.
      this.#signalHandlers.set("SIGTSTP", () => {
        for (const child of this.#processes) child.signal("SIGSTOP");
        process.kill(process.pid, "SIGSTOP");
      });
      this.#signalHandlers.set("SIGCONT", () => this.#processes.forEach((child) => child.signal("SIGCONT")));
    }
    for (const [signal, handler] of this.#signalHandlers) process.on(signal, handler);
  }

  #onEndingSignal(signal: NodeJS.Signals): void {
    // npm passes on a Ctrl-C that this process has had already, so a repeat does not cut the grace period short.
    if (this.#wasSignalled) return;
    this.#wasSignalled = true;
    this.#verdict.end({ exitCode: signalExitCode(signal), isFinal: true });
    this.#signalAll(signal);
    this.#killAfterGrace();
  }

  #onBrokenOutput(error: NodeJS.ErrnoException): void {
    // A reader that has seen enough, such as `head`, is no news to anyone.
    const isClosed = error.code === "EPIPE" || error.code === "ECONNRESET";
    const outcome = isClosed
      ? { exitCode: signalExitCode("SIGPIPE") }
      : { exitCode: 1, message: `cannot write the job's output: ${error.message}` };
    this.judge((verdict) => verdict.end({ ...outcome, isFinal: true }));
  }

  #killAfterGrace(): void {
    const kill = (): void => {
      for (const rank of this.remaining) this.#overstayed.add(rank);
      this.#signalAll("SIGKILL");
    };
    this.#cancelTimers.push(after(this.#options.graceSeconds, kill));
  }

  #signalAll(signal: NodeJS.Signals): void {
    this.#verdict.stopping();
    for (const child of this.#processes) child.signal(signal);
  }
}
