// `rankwire rank --restarts N`: this process stays for the whole job, and runs its ranks in a child for each attempt.
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { describeOverstay } from "../../job/report";
import { MpiError, toFailure } from "../../lib/errors";
import { createLog, type Log } from "../../lib/log";
import { PROTOCOL_VERSION } from "../../lib/protocol";
import { formatRanks } from "../../lib/rank-list";
import { type Settings, toEnvironment } from "../../lib/settings";
import { Phase, reactionTo, Task } from "../../lib/supervision";
import type {
  SuperviseRequest,
  SuperviseResponse,
} from "../../proto/generated/rankwire/internal/v1/supervision";
import { type Guardian, startGuardian } from "../launch/guardian";
import { UNWIND_SECONDS } from "../launch/supervisor";
import { makeWorkFolder } from "../loader/work-folder";
import { ENDING_SIGNALS, signalExitCode, USER_SIGNALS } from "../signals";
import { CONTINUATION, HOLDING_LINE, JOB_FAILED_LINE } from "./last-lines";
import { SupervisedProcess } from "./supervised-process";
import { SupervisorLine } from "./supervisor-line";

/** Services seldom start in the same second, and a shorter wait is no news. */
const QUIET_SECONDS = 15;
const HOLD_POLL_MS = 100;

class RankSupervisor {
  readonly #settings: Settings;
  readonly #report: SuperviseRequest;
  readonly #line: SupervisorLine;
  readonly #guardian: Guardian;
  readonly #log: Log;
  #process: SupervisedProcess | undefined;
  #lastNotice = "";
  #announcedAttempt = 0;
  #isEnding = false;

  constructor(settings: Settings, coordinator: string, firstRank: number, rankCount: number) {
    const {
      job,
      runId = "",
      size = 1,
      restarts = 0,
      faultTolerant,
      leaseSeconds,
      hostName: host = hostname(),
    } = settings;
    this.#settings = settings;
    this.#log = createLog(settings, { service: "rankwire-rank", job, rank: firstRank });
    this.#report = {
      ...{ job, runId, size, firstRank, rankCount, restarts, faultTolerant, leaseSeconds, host },
      protocolVersion: PROTOCOL_VERSION,
      startTimeoutSeconds: settings.startTimeoutSeconds,
      id: randomBytes(8).toString("hex"),
      node: settings.node ?? host,
      orders: undefined,
      exit: undefined,
    };
    this.#line = new SupervisorLine(coordinator, settings, {
      report: () => this.#report,
      onOrders: (orders) => this.#obey(orders),
      onSilence: (seconds) => this.#onSilence(coordinator, seconds),
      onRefused: (error) => void this.#end(1, `rankwire: ${toFailure(error).detail}`),
    });
    this.#guardian = startGuardian(settings.graceSeconds, makeWorkFolder());
    for (const signal of ENDING_SIGNALS) process.on(signal, () => void this.#onSignal(signal));
    for (const signal of USER_SIGNALS) process.on(signal, () => this.#process?.signalAlone(signal));
  }

  #obey(orders: SuperviseResponse): void {
    if (this.#isEnding) return;
    const { standing, task, notice } = orders;
    if (task === Task.Refused) return void this.#end(1, `rankwire: ${notice}`);
    this.#notify(notice);
    const reaction = reactionTo(orders, this.#report);
    if (reaction === "ignore") return;
    const known = this.#report.orders?.standing;
    this.#report.orders = orders;
    const { attempt, phase, cause, exitCode } = standing!;
    if (reaction === "exit")
      return void this.#end(exitCode, exitCode === 0 ? undefined : JOB_FAILED_LINE + cause, true);
    if (attempt > this.#announcedAttempt) {
      this.#announcedAttempt = attempt;
      const after = phase === Phase.Assembling ? cause : known?.cause;
      this.#say(
        `rankwire: restart ${attempt} of ${this.#report.restarts}${after ? `, after: ${after}` : ""}`,
      );
    }
    if (reaction === "stop") this.#stop("SIGTERM", UNWIND_SECONDS);
    else if (reaction === "start") this.#start(attempt, task === Task.Join);
  }

  #start(attempt: number, join: boolean): void {
    if (join) this.#say("rankwire: the job runs already, so this process waits to join it");
    const started = new SupervisedProcess(
      toEnvironment({ supervisor: this.#report.id, attempt, ...(join && { join }) }),
    );
    this.#process = started;
    Object.assign(this.#report, { started: attempt, exit: undefined });
    this.#guardian.guard(started.group === undefined ? [] : [started.group]);
    this.#line.report();
    void started.exited.then((exit) => {
      this.#process = undefined;
      this.#guardian.guard([]);
      // Ranks that a signal has cut short have no say in the outcome, whatever their code.
      if (this.#isEnding) return;
      this.#report.exit = exit;
      this.#line.report();
    });
  }

  #stop(signal: NodeJS.Signals, delaySeconds: number): void {
    const { graceSeconds } = this.#settings;
    const { firstRank, rankCount } = this.#report;
    this.#process?.stop(signal, Math.min(delaySeconds, graceSeconds / 2), graceSeconds, () => {
      const ranks = formatRanks(Array.from({ length: rankCount }, (_, index) => firstRank + index));
      this.#say(`rankwire: ${describeOverstay(ranks, graceSeconds)}`);
    });
  }

  #onSilence(coordinator: string, seconds: number): void {
    const { leaseSeconds, joinTimeoutSeconds, startTimeoutSeconds } = this.#settings;
    if (seconds >= QUIET_SECONDS) this.#notify(`waiting for the coordinator at ${coordinator}`);
    // The ranks give up after one join timeout. A coordinator that comes within another can still restart them.
    // The first one may have to wait for a node, as any pod may.
    const limit =
      this.#report.started === undefined
        ? leaseSeconds + startTimeoutSeconds
        : leaseSeconds + 2 * joinTimeoutSeconds;
    if (seconds >= limit)
      void this.#end(1, `rankwire: the coordinator at ${coordinator} has been away for ${limit} s`);
  }

  #notify(notice: string): void {
    if (notice !== "" && notice !== this.#lastNotice) this.#say(`rankwire: ${notice}`);
    this.#lastNotice = notice;
  }

  #say(line: string): void {
    this.#log.warn({}, line.replace(/^rankwire: /, ""), line.replaceAll("\n", `\n${CONTINUATION}`));
  }

  async #onSignal(signal: NodeJS.Signals): Promise<void> {
    this.#isEnding = true;
    this.#stop(signal, 0);
    await this.#process?.exited;
    process.exit(signalExitCode(signal));
  }

  async #end(exitCode: number, lastLine: string | undefined, isOutcome = false): Promise<void> {
    if (this.#isEnding) return;
    this.#isEnding = true;
    this.#stop("SIGTERM", 0);
    await this.#process?.exited;
    this.#line.close();
    if (lastLine !== undefined) this.#say(lastLine);
    const { holdFile } = this.#settings;
    if (isOutcome && holdFile !== undefined) {
      writeFileSync(holdFile, "");
      this.#say(HOLDING_LINE + holdFile);
      while (existsSync(holdFile)) await sleep(HOLD_POLL_MS);
    }
    process.stderr.write("", () => process.exit(exitCode));
  }
}

/** Supervises `count` ranks. The process exits with the whole job's code, once that is known. */
export function superviseRanks(settings: Settings, count: number): void {
  const { coordinator, rank, join } = settings;
  if (join)
    throw new MpiError(
      "MPI_ERR_ARG",
      "a rank that joins a running job cannot restart it: drop --restarts or --join",
    );
  if (coordinator === undefined || rank === undefined)
    throw new MpiError(
      "MPI_ERR_ARG",
      "--restarts needs --coordinator and --rank. On one machine, use rankwire run --restarts",
    );
  new RankSupervisor(settings, coordinator, rank, count);
}
