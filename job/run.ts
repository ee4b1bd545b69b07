import { describeThrown } from "../lib/describe-thrown";
import { fromFailure, MpiError, toFailure } from "../lib/errors";
import { readSettings, type Settings } from "../lib/settings";
import { after } from "../lib/timer";
import { openTelemetry } from "../lib/tracing";
import type { Communicator } from "../services/rank/api/communicators/communicator";
import type { Session } from "../services/rank/session";
import { rankLog } from "../services/rank/warnings";
import { CalledRank, type Program } from "./caller/called-rank";
import { CALLER_VARIABLE } from "./caller/link";
import { type Embedded, ownEmbedding, type World } from "./embedding";
import { exitAsBystander, exitAtFault } from "./exit";
import { findHost } from "./host";
import { warnOfOptions } from "./ignored-options";
import { leaveInheritedPlace } from "./inherited-place";
import { joinJob } from "./join";
import { type JoiningCall, takePlace } from "./own-place";
import { ownProgramVersion } from "./program-version";
import { describeFailure } from "./report";
import { diagnoseStandstill, holdForSignals, warnWhenIdle } from "./standstill";
import { onUncaught } from "./uncaught";

interface JoinedRank {
  readonly session: Session;
  readonly settings: Settings;
}

/** Readies tracing for a user's program: its own spans, and a flush when a signal ends it. */
async function traceProgram(settings: Settings): Promise<void> {
  const telemetry = await openTelemetry(settings);
  if (!telemetry?.isTracing || telemetry.program) return;
  const { ProgramSpans } = await import("../lib/tracing/program-spans.js");
  telemetry.program = await ProgramSpans.adopt(telemetry);
  // A handler cannot run while the program computes. Only under the launcher does a kill follow Ctrl-C.
  telemetry.flushOn(findHost() ? ["SIGTERM", "SIGINT"] : ["SIGTERM"]);
}

async function join(entry: JoiningCall): Promise<JoinedRank> {
  leaveInheritedPlace(process.env);
  const settings = readSettings(process.env);
  findHost()?.joining();
  await traceProgram(settings);
  const program = settings.coordinator === undefined ? undefined : ownProgramVersion();
  const session = await takePlace(entry, settings, () => joinJob(settings, program));
  session.reporter.mayRest = true;
  session.onLateAbort = (exitCode, detail) => void exitAtFault(detail, exitCode, settings.graceSeconds);
  return { session, settings };
}

async function leave(session: Session): Promise<void> {
  await session.finalize();
  findHost()?.finalized();
}

function exitUnjoined(thrown: unknown): Promise<never> {
  const text = thrown instanceof MpiError ? toFailure(thrown).detail : describeThrown(thrown);
  return exitAtFault(text, 1, readSettings({}).graceSeconds);
}

/** Ends the process once the job has failed, if `concerns` says that this failure should. */
async function exitOnFailure({ session, settings }: JoinedRank, concerns = () => true): Promise<void> {
  const failure = await session.failed;
  if (!concerns()) return;
  const log = rankLog(settings, session.roster);
  if (failure.rank !== session.roster.rank) exitAsBystander(failure, settings.graceSeconds, log);
  else await exitAtFault(describeFailure(failure), failure.exitCode ?? 1, settings.graceSeconds, log);
}

/**
 * MPI_Init, the program, and MPI_Finalize; resolves with the program's result. If any rank throws, leaves an
 * error uncaught or aborts, every rank's process exits with a failure, and the promise never settles.
 * `input` comes from `launch` or a pool, and is undefined otherwise.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any, @typescript-eslint/no-unnecessary-type-parameters -- as with JSON.parse, only the program knows the type
export function run<T, Input = any>(
  program: (world: Communicator, input: Input) => T | Promise<T>,
): Promise<T>;
export async function run<T>(program: Program<T>, ...ignored: unknown[]): Promise<T> {
  warnOfOptions("run", ignored[0]);
  const joined = await join("run").catch(exitUnjoined);
  const { session, settings } = joined;
  void exitOnFailure(joined);
  session.endProcessWithJob();

  const abort = (thrown: unknown): void => {
    if (session.failure) return;
    session.abort(1, thrown);
    // If the coordinator does not answer, the error must still be told.
    const cancel = after(settings.graceSeconds, () => {
      const text = `rank ${session.roster.rank} failed\n${describeThrown(thrown)}`;
      void exitAtFault(text, 1, settings.graceSeconds);
    });
    void session.failed.then(cancel);
  };
  // With no connection open, as in a job of one rank, Node would take a hang for the program's end.
  const abortStuck = (): void => {
    if (holdForSignals(session, settings.waitWarningSeconds)) return;
    process.off("beforeExit", abortStuck);
    void diagnoseStandstill([session]).then((cause) => {
      abort(
        fromFailure(
          cause ?? {
            code: "MPI_ERR_PENDING",
            detail: "the program awaits something that nothing is left to settle",
          },
        ),
      );
    });
  };
  const stopCatching = onUncaught(abort);
  process.on("beforeExit", abortStuck);
  try {
    const { observer } = session;
    const caller = settings.coordinator && process.env[CALLER_VARIABLE];
    const start = (): Promise<T> =>
      caller
        ? CalledRank.run(session, program, caller)
        : session.reporter.watchProgram(program(session.world, undefined as never));
    const result = await (observer?.aroundProgram ? observer.aroundProgram(start) : start());
    await leave(session);
    stopCatching();
    return result;
  } catch (thrown) {
    abort(thrown);
    return await new Promise<never>(() => undefined);
  } finally {
    process.off("beforeExit", abortStuck);
  }
}

async function embed(): Promise<Embedded> {
  const joined = await join("init");
  const { session, settings } = joined;
  const hold = (): void => void holdForSignals(session, settings.waitWarningSeconds);
  const stopHolding = (): void => void process.off("beforeExit", hold);
  if (settings.coordinator === undefined) process.on("beforeExit", hold);
  void session.failed.then(stopHolding);
  void exitOnFailure(joined, () => session.failure?.cause?.code === "MPI_ERR_PROC_ABORTED");
  warnWhenIdle(session);
  const finalize = (...ignored: unknown[]): Promise<void> => {
    warnOfOptions("finalize", ignored[0]);
    return leave(session).finally(stopHolding);
  };
  return {
    world: Object.assign(session.world, { finalize }),
    isOver: () => session.phase !== "running" || session.failure !== undefined,
  };
}

/**
 * MPI_Init, for embedding a rank in a server. When the job fails, calls reject and the process lives on; only
 * `abort` ends it. Later calls give the same world until it has finalized or failed, and then join afresh.
 */
export function init(): Promise<World>;
export function init(...ignored: unknown[]): Promise<World> {
  warnOfOptions("init", ignored[0]);
  return ownEmbedding().init(embed);
}

/** MPI_Finalize for the world that `init` gave this process or thread: waits for every rank, and leaves the job. */
export function finalize(): Promise<void>;
export function finalize(...ignored: unknown[]): Promise<void> {
  warnOfOptions("finalize", ignored[0]);
  return ownEmbedding().finalize();
}
