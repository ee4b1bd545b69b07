import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { formatRanks } from "../../lib/rank-list";
import { signalGroup } from "../signals";
import { descriptorsOf, type Exit, type RankNews, type Start, type ThreadEnd } from "./rank-link";

/** A rank as the launcher sees it, whether it has a process to itself or a thread. */
export interface LaunchedRank {
  readonly rank: number;
  readonly process: RankProcess;
  /** Resolves after the last news has been passed on. */
  readonly exited: Promise<Exit>;
  readonly outputs?: { readonly stdout: Readable; readonly stderr: Readable };
  start(start: Start): void;
}

export interface ProcessOptions {
  readonly ranksPerProcess: number;
  /** Only for those who read a list of processes. */
  readonly title: string;
  /** The rank that gets the launcher's standard input. */
  readonly inputRank: number | "none";
}

type OnNews = (rank: number, news: RankNews) => void;

/** The Node process of one rank, or of several. It loads the library at once, and runs the program when told to. */
export class RankProcess {
  readonly ranks: readonly LaunchedRank[];
  readonly exited: Promise<Exit>;
  readonly #child: ChildProcess;
  /** The ranks whose threads have not ended before the process. */
  readonly #remaining = new Set<number>();

  /** `ranks` are consecutive. */
  constructor(
    ranks: readonly number[],
    { ranksPerProcess, title, inputRank }: ProcessOptions,
    onNews: OnNews,
  ) {
    const first = ranks[0]!;
    const args =
      ranksPerProcess > 1
        ? [join(__dirname, "threads-main.js"), title, `stdin=${inputRank}`, `ranks=${first}-${ranks.at(-1)!}`]
        : [join(__dirname, "rank-main.js"), title, `rank=${first}`];
    const input = ranks.some((rank) => rank === inputRank) ? "inherit" : "ignore";
    this.#child = spawn(process.execPath, args, {
      stdio: [input, ...Array<"pipe">(3 * ranks.length).fill("pipe")],
      // In a group of its own, a rank gets Ctrl-C once, from the launcher, and its children end with it.
      detached: process.platform !== "win32",
    });
    if (this.#child.pid === undefined) {
      this.exited = new Promise((resolve) => {
        this.#child.once("error", ({ message }) => {
          onNews(first, { kind: "report", text: `${formatRanks(ranks)} could not be started: ${message}` });
          resolve({ code: 1, signal: null });
        });
      });
      this.ranks = ranks.map((rank) => ({
        rank,
        process: this,
        exited: this.exited,
        start: () => undefined,
      }));
      return;
    }
    const ended = new Promise<Exit>((resolve) => {
      this.#child.once("exit", (code, signal) => resolve({ code, signal }));
    });
    this.ranks = ranks.map((rank, index) => this.#follow(rank, index, ended, onNews));
    this.exited = Promise.all(this.ranks.map(({ exited }) => exited)).then(() => ended);
  }

  /** The process group, while the process runs. */
  get group(): number | undefined {
    const { pid, exitCode, signalCode } = this.#child;
    return exitCode === null && signalCode === null ? pid : undefined;
  }

  /** Signals the process and its children. */
  signal(signal: NodeJS.Signals): void {
    // On Windows every signal would kill at once, and the console passes Ctrl-C to the ranks by itself.
    if (this.group === undefined || (process.platform === "win32" && signal !== "SIGKILL")) return;
    if (!signalGroup(this.#child, signal)) this.#child.kill(signal);
  }

  /** Signals the process, and spares its children. */
  signalAlone(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** Ends children that the ranks left behind. Call it as the process exits, before its ID can be reused. */
  killOrphans(): void {
    signalGroup(this.#child, "SIGKILL");
  }

  #follow(rank: number, index: number, ended: Promise<Exit>, onNews: OnNews): LaunchedRank {
    const pipes = this.#child.stdio as unknown as Duplex[];
    const { stdout, stderr, link } = descriptorsOf(index);
    this.#remaining.add(rank);
    const exited = new Promise<Exit>((resolve) => {
      const hear = (news: RankNews | ThreadEnd): void => {
        if (news.kind !== "exited") return onNews(rank, news);
        this.#remaining.delete(rank);
        resolve(news.exit);
      };
      void listen(pipes[link]!, hear)
        .then(() => ended)
        .then((exit) => resolve({ ...exit, together: this.#remaining }));
    });
    const outputs = { stdout: pipes[stdout]!, stderr: pipes[stderr]! };
    return {
      rank,
      process: this,
      exited,
      outputs,
      start: (start) => pipes[link]!.write(`${JSON.stringify(start)}\n`),
    };
  }
}

function listen(link: Duplex, onNews: (news: RankNews | ThreadEnd) => void): Promise<void> {
  let unfinished = "";
  link.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()!;
    for (const line of lines) onNews(JSON.parse(line) as RankNews | ThreadEnd);
  });
  // A rank that dies early resets the link, and its exit says more than that error.
  link.on("error", () => undefined);
  return new Promise((resolve) => link.once("end", resolve).once("close", resolve));
}
