import type { ChildProcess } from "node:child_process";
import { createInterface } from "node:readline";
import { CONTINUATION, HOLDING_LINE, JOB_FAILED_LINE } from "../rank/last-lines";
import type { Cluster } from "./cluster";

export interface LogListener {
  onOutput(line: string): void;
  /** One of Rankwire's own lines. The other pods may print the same. */
  onNotice(line: string): void;
}

/** With RANKWIRE_LOG_JSON, a supervisor's line is the message of an object. */
function plainOf(line: string): string {
  if (!line.startsWith('{"level":"warn"') || !line.includes('"service":"rankwire-rank"')) return line;
  try {
    return `rankwire: ${(JSON.parse(line) as { msg: string }).msg}`;
  } catch {
    return line;
  }
}

/** Follows the log of one pod's ranks. A connection may break at any time, and is then made again. */
export class PodLog {
  /** The whole job's, once this pod has told that it failed. */
  cause: string | undefined;
  /** The file by which the pod waits for its output to be copied. */
  holdFile: string | undefined;
  /** The log has been read to the container's end. */
  isComplete = false;
  readonly #cluster: Cluster;
  readonly #pod: string;
  readonly #listener: LogListener;
  #reader: ChildProcess | undefined;
  /** The time of the latest line, and how many lines have had just that time. */
  #position = { time: "", lines: 0 };

  constructor(cluster: Cluster, pod: string, listener: LogListener) {
    this.#cluster = cluster;
    this.#pod = pod;
    this.#listener = listener;
  }

  /** Does nothing while it follows already. */
  follow(hasTerminated: boolean): void {
    if (this.#reader || this.isComplete) return;
    let { time: since, lines: repeats } = this.#position;
    const resumption = since === "" ? [] : [`--since-time=${since}`];
    const args = ["logs", this.#pod, "--container=rank", "--follow", "--timestamps", ...resumption];
    const reader = (this.#reader = this.#cluster.start("kubectl", args));
    reader.stderr.resume();
    createInterface({ input: reader.stdout, crlfDelay: Infinity }).on("line", (stamped) => {
      const [, time = this.#position.time, line = stamped] = /^(\d{4}-\S+) (.*)$/s.exec(stamped) ?? [];
      // The server goes back to the whole second.
      if (time < since || (time === since && repeats-- > 0)) return;
      since = "";
      this.#position = { time, lines: time === this.#position.time ? this.#position.lines + 1 : 1 };
      this.#read(line);
    });
    reader.on("error", () => undefined);
    reader.on("close", (code) => {
      this.#reader = undefined;
      this.isComplete = hasTerminated && code === 0;
    });
  }

  stop(): void {
    this.#reader?.kill();
  }

  #read(line: string): void {
    const plain = plainOf(line);
    // Kubernetes may join an unfinished line of standard output to this one.
    const holdingAt = plain.indexOf(HOLDING_LINE);
    if (holdingAt > 0) this.#listener.onOutput(plain.slice(0, holdingAt));
    if (holdingAt >= 0) this.holdFile = plain.slice(holdingAt + HOLDING_LINE.length);
    else if (plain.startsWith(JOB_FAILED_LINE)) this.cause = plain.slice(JOB_FAILED_LINE.length);
    else if (this.cause !== undefined && line.startsWith(CONTINUATION))
      this.cause += `\n${line.slice(CONTINUATION.length)}`;
    else if (line.startsWith("rankwire: ")) this.#listener.onNotice(line);
    else this.#listener.onOutput(line);
  }
}
