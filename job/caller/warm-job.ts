// One job of a pool. It takes calls one at a time, until a failure costs it a rank.
import { fromPayload } from "../../services/rank/datatypes/payloads";
import { MpiError } from "../../lib/errors";
import type { Payload } from "../../lib/payload";
import { clearTimeout, setTimeout } from "../../lib/timer";
import { type JobListener, LaunchedJob } from "./launched-job";
import { CallerMessageKind } from "./link";
import type { LaunchPlan } from "./options";

/** Ranks that have not left a failed call by then are computing, and new ones are ready sooner. */
const UNWIND_MS = 1000;

export interface CallOutcome {
  resolve(results: unknown[]): void;
  reject(reason: unknown): void;
}

interface RunningCall {
  readonly outcome: CallOutcome;
  readonly answers: (Payload | undefined)[];
  readonly unanswered: Set<number>;
  /** Set once the call has failed. */
  unwinding: NodeJS.Timeout | undefined;
  readonly onEnd: () => void;
}

export class WarmJob implements JobListener {
  /** Resolves once every rank awaits a call. */
  readonly ready: Promise<void>;
  readonly job: LaunchedJob;
  /** It takes no more calls. */
  isSpent = false;
  readonly #size: number;
  #hellos = 0;
  #announceReady!: () => void;
  #call: RunningCall | undefined;

  constructor(plan: LaunchPlan) {
    this.#size = plan.size;
    this.job = new LaunchedJob(plan, true, this);
    this.ready = new Promise((resolve, reject) => {
      this.#announceReady = resolve;
      const onEnded = (
        failure: Error = new MpiError(
          "MPI_ERR_OTHER",
          "the program ended without waiting for calls: a pool's program must call run()",
        ),
      ): void => {
        this.isSpent = true;
        reject(failure);
        this.#call?.outcome.reject(failure);
        this.#endCall();
      };
      this.job.ended.then(onEnded, onEnded);
    });
  }

  /** Resolves once the ranks have left the call, which may be after `outcome` has heard of its failure. */
  call(input: Payload, outcome: CallOutcome): Promise<void> {
    return new Promise((onEnd) => {
      const answers = Array<undefined>(this.#size).fill(undefined);
      this.#call = { outcome, answers, unanswered: new Set(answers.keys()), unwinding: undefined, onEnd };
      this.job.sendToAll(CallerMessageKind.Call, input);
    });
  }

  abandon(reason: unknown): void {
    const call = this.#call;
    if (call === undefined || call.unwinding) return;
    call.outcome.reject(reason);
    call.unwinding = setTimeout(() => this.#giveUp(), UNWIND_MS);
    this.job.sendToAll(CallerMessageKind.Abandon);
  }

  onHello(rank: number): void {
    // A program that calls `run` once more has no further calls to expect.
    if (++this.#hellos > this.#size) this.job.send(rank, CallerMessageKind.End);
    else if (this.#hellos === this.#size) this.#announceReady();
  }

  onMessage(rank: number, kind: CallerMessageKind, payload: Payload): void {
    if (kind === CallerMessageKind.Threw) {
      const { message, report } = fromPayload(payload) as { message: string; report: string };
      const cause = Object.assign(new Error(message), { stack: report });
      return this.abandon(new MpiError("MPI_ERR_PROC_FAILED", `rank ${rank} failed: ${message}`, { cause }));
    }
    if (kind === CallerMessageKind.Abandoned && fromPayload(payload) === false) return this.#giveUp();
    if (this.#call && kind === CallerMessageKind.Returned) this.#call.answers[rank] = payload;
    this.#countAnswer(rank);
  }

  /** The others' answers still count in a fault-tolerant job. Any other job is about to end with its cause. */
  onGone(rank: number): void {
    this.isSpent = true;
    if (this.job.isFaultTolerant) this.#countAnswer(rank);
  }

  #countAnswer(rank: number): void {
    const call = this.#call;
    if (call === undefined) return;
    call.unanswered.delete(rank);
    if (call.unanswered.size > 0 || !(call.unwinding ?? call.answers.some(Boolean))) return;
    // This does nothing if the call has failed.
    call.outcome.resolve(call.answers.map((answer) => answer && fromPayload(answer)));
    this.#endCall();
  }

  #giveUp(): void {
    this.isSpent = true;
    this.#endCall();
  }

  #endCall(): void {
    clearTimeout(this.#call?.unwinding);
    this.#call?.onEnd();
    this.#call = undefined;
  }
}
