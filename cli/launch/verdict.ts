import { describeFailure, failureExitCode } from "../../job/report";
import { formatRanks } from "../../lib/rank-list";
import type { JobFailed } from "../../proto/generated/rankwire/internal/v1/coordinator";
import { describeKill, signalExitCode } from "../signals";
import type { Exit, RankNews } from "./rank-link";

export interface JobOutcome {
  readonly exitCode: number;
  /** What to tell the user, if anything. */
  readonly message?: string;
  /** The launcher was made to end the job, so it must not start again. */
  readonly isFinal?: boolean;
}

interface RankState {
  joins: number;
  isFinalized?: boolean;
  report?: string;
  exit?: Exit;
  /** The launcher signalled it, so its exit says nothing about the cause. */
  wasStopped?: boolean;
}

/** Decides a job's one first cause of failure and its exit code, from events in the order that they came. */
export class Verdict {
  readonly #ranks: RankState[];
  /** Settled at the end, because the exit of a rank that vanished may come after the news of it. */
  #firstCause: (() => JobOutcome) | undefined;

  #isUrgent = false;
  #isFinal = false;
  #toleratesDeaths = false;

  constructor(size: number) {
    this.#ranks = Array.from({ length: size }, () => ({ joins: 0 }));
  }

  /** Nobody waits for a rank that has finalized, so its failure lets the others finish their work. */
  get mustStop(): boolean {
    return this.#isUrgent;
  }

  get outcome(): JobOutcome {
    return { exitCode: 0, ...this.#firstCause?.(), isFinal: this.#isFinal };
  }

  /** The launcher ends the job for a reason of its own. */
  end(outcome: JobOutcome): void {
    this.settle(outcome);
    this.#isUrgent = true;
  }

  /** Makes `outcome` the first cause, unless there is one, but leaves the ranks running. */
  settle(outcome: JobOutcome): void {
    this.#firstCause ??= () => outcome;
    this.#isFinal ||= outcome.isFinal === true;
  }

  /** From the roster on, only the coordinator can say that the death of a rank ends a fault-tolerant job. */
  started(isFaultTolerant: boolean): void {
    this.#toleratesDeaths = isFaultTolerant;
  }

  heard(rank: number, news: RankNews): void {
    const state = this.#ranks[rank]!;
    if (news.kind === "report") state.report ??= news.text;
    else state.isFinalized = news.kind === "finalized";
    if (news.kind === "joining") state.joins += 1;
    this.#checkForAbsentee();
  }

  stopping(): void {
    for (const state of this.#ranks) state.wasStopped ??= state.exit === undefined;
  }

  exited(rank: number, exit: Exit): void {
    const state = this.#ranks[rank]!;
    state.exit = exit;
    if (exit.code !== 0 && (state.isFinalized || !this.#toleratesDeaths)) {
      this.#firstCause ??= () => this.#explainExit(rank, exit);
      this.#isUrgent ||= !state.isFinalized;
    }
    this.#checkForAbsentee();
  }

  coordinatorSaw(failure: JobFailed): void {
    this.#isUrgent = true;
    this.#firstCause ??= () => {
      const { rank, exitCode } = failure;
      const state = rank === undefined ? undefined : this.#ranks[rank];
      if (exitCode === undefined && state?.exit && !state.wasStopped)
        return this.#explainExit(rank!, state.exit);
      return { exitCode: failureExitCode(exitCode), message: describeFailure(failure) };
    };
  }

  #explainExit(rank: number, { code, signal, together }: Exit): JobOutcome {
    if (signal !== null) {
      const victim =
        together && together.size > 1 ? `the process of ${formatRanks([...together])}` : `rank ${rank}`;
      return { exitCode: signalExitCode(signal), message: `${victim} ${describeKill(signal)}` };
    }
    const { report } = this.#ranks[rank]!;
    const exitCode = failureExitCode(code ?? undefined);
    if (report !== undefined) return { exitCode, message: report };
    return {
      exitCode,
      message: `rank ${rank} exited with code ${code!}${code === 0 ? " before it finalized" : ""}`,
    };
  }

  /** The coordinator cannot know that a rank will never come, and the others would wait out its timeout. */
  #checkForAbsentee(): void {
    const mostJoins = Math.max(...this.#ranks.map(({ joins }) => joins));
    const absentee = this.#ranks.findIndex(({ exit, joins }) => exit !== undefined && joins < mostJoins);
    if (absentee < 0) return;
    const message = `rank ${absentee} exited without joining the job: every rank must call run() or init()`;
    this.end({ exitCode: 1, message });
  }
}
