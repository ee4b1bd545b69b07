import { diagnoseStandstill } from "../job/standstill";
import { MpiError } from "../lib/errors";
import { formatRanks } from "../lib/rank-list";
import { nextTurn } from "../lib/timer";
import type { JobFailed } from "../proto/generated/rankwire/internal/v1/coordinator";
import type { Communicator } from "../services/rank/api/communicators/communicator";
import { errorOf, type Session } from "../services/rank/session";
import { OutsideWork } from "./engine/outside-work";
import { Pacer } from "./engine/pacer";
import type { VirtualRank } from "./engine/virtual-rank";
import type { SimulationPlan } from "./options";
import { type Fault, type Prediction, RankExit, SimulationError } from "./outcome";
import { catchStrayErrors } from "./stray-errors";
import { VirtualJob } from "./virtual-job";

/** That of a process ended by SIGKILL. */
const KILLED_EXIT_CODE = 137;

/** What one rank's code is given. */
export interface SimulatedRank {
  readonly world: Communicator;
  readonly rank: VirtualRank;
  /** Follows by itself when the code ends. */
  finalize(): Promise<void>;
  /** Fails the job. */
  fail(thrown: unknown): void;
  /** Whether the rank has real I/O or timers under way. */
  isBusyOutside(): boolean;
}

export interface Script<T> {
  run(simulated: SimulatedRank): T | Promise<T>;
  /** Tells why no rank can go on, in the place of a real job's report. */
  explainDeadlock?(sessions: readonly Session[]): MpiError;
  /** The code does no real I/O and starts no timer, so that nothing need watch for them. */
  readonly isClosed?: boolean;
}

/** One run: it takes the earliest events, delivers them, lets promises settle, and repeats. */
export class Simulation<T> {
  readonly #plan: SimulationPlan;
  readonly #script: Script<T>;
  readonly #job: VirtualJob;
  readonly #outside: OutsideWork | undefined;
  readonly #results: T[];
  /** The ranks that have neither finalized nor been killed. */
  readonly #inJob: Set<VirtualRank>;
  /** The ranks whose code has not ended. */
  readonly #running: Set<VirtualRank>;
  readonly #thrown = new Map<number, unknown>();
  #sessions: Session[] = [];
  #failure: SimulationError | undefined;
  #wake: (() => void) | undefined;

  constructor(plan: SimulationPlan, script: Script<T>) {
    this.#plan = plan;
    this.#script = script;
    this.#job = new VirtualJob(plan);
    this.#outside = script.isClosed ? undefined : new OutsideWork(this.#job.stage, plan.measureCompute);
    this.#results = Array.from({ length: plan.size });
    this.#inJob = new Set(this.#job.stage.ranks.slice(0, plan.size));
    this.#running = new Set(this.#inJob);
  }

  async run(): Promise<{ results: T[]; prediction: Prediction }> {
    const outside = this.#outside;
    const stopCatching = catchStrayErrors(
      () => outside?.currentRank !== undefined,
      (thrown) => this.#abort(outside!.currentRank!, thrown),
    );
    try {
      this.#sessions = await this.#job.start((newcomer) => this.#launchRank(newcomer));
      const { agenda, ranks } = this.#job.stage;
      for (const { rank, atSeconds } of this.#plan.kills)
        agenda.at(atSeconds, 0, () => this.#kill(ranks[rank]!));
      for (const session of this.#sessions) this.#launchRank(session);
      await this.#drive();
      // A program may go on after it has finalized.
      while (this.#running.size > 0 && !this.#failure) await new Promise<void>((wake) => (this.#wake = wake));
      // Rejections that nobody handles surface now, while they can still be told from the host's.
      await nextTurn();
    } finally {
      stopCatching();
      outside?.close();
    }
    if (this.#failure) throw this.#failure;
    return { results: this.#results, prediction: this.#job.predict() };
  }

  #launchRank(session: Session): void {
    const { ranks, stirred } = this.#job.stage;
    const rank = ranks[session.roster.rank]!;
    this.#sessions[rank.index] = session;
    void session.failed.then((failure) => this.#onJobFailed(failure));
    session.onLateAbort = (exitCode, detail) =>
      this.#fail({ rank: rank.index, cause: new MpiError("MPI_ERR_PROC_ABORTED", detail), exitCode });
    for (const set of [this.#inJob, this.#running, stirred]) set.add(rank);
    void (this.#outside?.runAs(rank, () => this.#runRank(rank)) ?? this.#runRank(rank));
  }

  async #runRank(rank: VirtualRank): Promise<void> {
    const session = this.#sessions[rank.index]!;
    const finalize = async (): Promise<void> => {
      rank.clock.settleAccount?.();
      rank.endedAt ??= rank.clock.time;
      if (rank.clock.time > this.#job.stage.agenda.now) await rank.clock.sleep(0);
      await session.finalize();
      this.#inJob.delete(rank);
    };
    const fail = (thrown: unknown): void => this.#abort(rank, thrown);
    const isBusyOutside = (): boolean => this.#outside?.isBusy(rank) === true;
    try {
      const result = await this.#script.run({ world: session.world, rank, finalize, fail, isBusyOutside });
      await finalize();
      this.#results[rank.index] = result;
    } catch (thrown) {
      fail(thrown);
    }
    this.#running.delete(rank);
    this.#wake?.();
  }

  async #drive(): Promise<void> {
    const { stage } = this.#job;
    const { agenda } = stage;
    const pacer = this.#outside && new Pacer(stage, this.#outside);
    const isEnding = (): boolean => this.#job.aborting || this.#inJob.size === 0;
    for (await nextTurn(); this.#inJob.size > 0 && !this.#failure; await nextTurn()) {
      if (pacer?.held) await pacer.release(isEnding);
      const next = agenda.nextTime;
      if (next === undefined) {
        if (!(await pacer?.awaitNews())) this.#stop(await this.#explainDeadlock());
      } else if (next > this.#plan.limitSeconds) {
        this.#stop(
          new MpiError("MPI_ERR_PENDING", `the job ran past its time limit of ${this.#plan.limitSeconds} s`),
        );
      } else agenda.advance();
    }
    // The other ranks' calls fail, so that their `finally` blocks run.
    if (agenda.nextTime === agenda.now) agenda.advance();
  }

  async #explainDeadlock(): Promise<MpiError> {
    if (this.#script.explainDeadlock) return this.#script.explainDeadlock(this.#sessions);
    const live = [...this.#inJob];
    const verdict = await diagnoseStandstill(live.map(({ index }) => this.#sessions[index]!));
    if (verdict) return errorOf(verdict);
    const idle = live
      .filter((rank) => rank.endedAt === undefined && !rank.awaitsCall)
      .map(({ index }) => index);
    const who = idle.length > 0 ? formatRanks(idle) : "every rank";
    return new MpiError(
      "MPI_ERR_PENDING",
      `the program awaits something that nothing is left to settle, on ${who}`,
    );
  }

  #abort(rank: VirtualRank, thrown: unknown): void {
    if (rank.clock.stopped || this.#failure) return;
    if (!this.#inJob.has(rank)) {
      if (!(thrown instanceof RankExit && thrown.exitCode === 0))
        this.#fail({ rank: rank.index, cause: thrown, threw: true });
      return;
    }
    if (!this.#thrown.has(rank.index)) this.#thrown.set(rank.index, thrown);
    this.#sessions[rank.index]!.abort(1, thrown);
  }

  #kill(rank: VirtualRank): void {
    this.#job.kill(rank);
    this.#outside?.cancelTimers(rank);
    this.#running.delete(rank);
    this.#inJob.delete(rank);
    if (this.#inJob.size > 0) return;
    const cause = new MpiError("MPI_ERR_PROC_FAILED", `rank ${rank.index} was killed`);
    this.#fail({ rank: rank.index, cause, exitCode: KILLED_EXIT_CODE });
  }

  /** Ends a job that will not end by itself. */
  #stop(cause: MpiError): void {
    const live = [...this.#inJob];
    const { index } = live.find(({ endedAt }) => endedAt === undefined) ?? live[0]!;
    this.#fail({ rank: index, cause });
    this.#sessions[index]!.abort(1, cause);
  }

  /** The coordinator gives no exit code for a rank that vanished. */
  #onJobFailed({ rank = 0, cause, exitCode = KILLED_EXIT_CODE }: JobFailed): void {
    if (this.#failure) return;
    const threw = this.#thrown.has(rank) && cause?.code !== "MPI_ERR_PROC_ABORTED";
    this.#fail({ rank, cause: threw ? this.#thrown.get(rank) : errorOf(cause), threw, exitCode });
  }

  #fail(fault: Fault): void {
    this.#failure ??= new SimulationError(fault, this.#plan.seed, this.#job.stage.agenda.now);
    this.#wake?.();
  }
}
