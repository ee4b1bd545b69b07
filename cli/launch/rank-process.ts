import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { LINK_DESCRIPTOR, type RankNews, type Start } from "./rank-link";

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

/** One rank's Node process. It loads the library at once, and runs the program when told to start. */
export class RankProcess {
  /** Resolves after the last news has been passed on. */
  readonly exited: Promise<Exit>;
  readonly outputs: { readonly stdout: Readable; readonly stderr: Readable } | undefined;
  readonly #child: ChildProcess;
  readonly #link: Duplex | undefined;
  #hasExited = false;

  /** `title` is only for those who read a list of processes. */
  constructor(rank: number, title: string, onNews: (news: RankNews) => void) {
    this.#child = spawn(process.execPath, [join(__dirname, "rank-main.js"), title, `rank=${rank}`], {
      stdio: [rank === 0 ? "inherit" : "ignore", "pipe", "pipe", "pipe"],
      // In a group of its own, a rank gets Ctrl-C once, from the launcher, and its children end with it.
      detached: process.platform !== "win32",
    });
    if (this.#child.pid === undefined) {
      this.#hasExited = true;
      this.exited = new Promise((resolve) => {
        this.#child.once("error", ({ message }) => {
          onNews({ kind: "report", text: `rank ${rank} could not be started: ${message}` });
          resolve({ code: 1, signal: null });
        });
      });
      return;
    }
    this.outputs = { stdout: this.#child.stdout!, stderr: this.#child.stderr! };
    this.#link = this.#child.stdio[LINK_DESCRIPTOR] as Duplex;
    const heardAll = listen(this.#link, onNews);
    this.exited = new Promise((resolve) => {
      this.#child.once("exit", (code, signal) => {
        this.#hasExited = true;
        void heardAll.then(() => resolve({ code, signal }));
      });
    });
  }

  /** The process group, while the rank runs. */
  get group(): number | undefined {
    return this.#hasExited ? undefined : this.#child.pid;
  }

  start(start: Start): void {
    this.#link?.end(JSON.stringify(start));
  }

  /** Signals the rank and its children. */
  signal(signal: NodeJS.Signals): void {
    if (!this.#hasExited && !this.#signalGroup(signal)) this.#child.kill(signal);
  }

  /** Ends children that the rank left behind. Call it as the rank exits, before its ID can be reused. */
  killOrphans(): void {
    this.#signalGroup("SIGKILL");
  }

  #signalGroup(signal: NodeJS.Signals): boolean {
    try {
      return this.#child.pid !== undefined && process.kill(-this.#child.pid, signal);
    } catch {
      return false;
    }
  }
}

function listen(link: Duplex, onNews: (news: RankNews) => void): Promise<void> {
  let unfinished = "";
  link.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop()!;
    for (const line of lines) onNews(JSON.parse(line) as RankNews);
  });
  // A rank that dies early resets the link, and its exit says more than that error.
  link.on("error", () => undefined);
  return new Promise((resolve) => link.once("end", resolve).once("close", resolve));
}
