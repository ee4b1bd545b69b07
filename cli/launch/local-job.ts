import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { basename, resolve } from "node:path";
import { leaveInheritedPlace } from "../../job/inherited-place";
import { MpiError } from "../../lib/errors";
import { readSettings, type Settings, toEnvironment } from "../../lib/settings";
import { rankMetricsListen } from "../../lib/tracing";
import type { JobStatus } from "../../proto/generated/rankwire/internal/v1/diagnosis";
import { makeWorkFolder } from "../loader/work-folder";
import { leaveJobCard } from "../status/job-cards";
import { checkProcesses } from "./layout";
import type { LocalServices } from "./local-services";
import { checkOpenFiles } from "./open-files";
import type { Inspection } from "./rank-link";
import { Supervisor, type SupervisorOptions } from "./supervisor";
import { limitTime } from "./time-limit";
import type { JobOutcome } from "./verdict";

const LOOPBACK = "127.0.0.1";

/** A rank may stand in a debugger before it joins. */
const DEBUGGED_JOIN_SECONDS = 7 * 24 * 3600;

/** What the flags of a local job decide. */
export interface JobShape {
  readonly size: number;
  /** Each rank's node. Without it, all are on this host. */
  readonly nodes?: readonly string[] | undefined;
  readonly tagOutput: boolean;
  readonly windowReplicas: number;
  /** The rank that gets standard input. The default is 0. */
  readonly inputRank?: number | "none" | undefined;
  /** For all attempts together. */
  readonly timeoutSeconds?: number | undefined;
  readonly restarts?: number | undefined;
  /** These win over the environment. Without a token among them, the job gets a fresh one. */
  readonly settings: Partial<Settings>;
}

export interface JobPlan extends JobShape {
  /** The real path of the file that every rank runs. */
  readonly program: string;
  readonly args: readonly string[];
  /** The program is a module of this package's dist/, and runs as it is. */
  readonly isBuiltIn?: boolean;
  /** The ranks that a debugger may attach to. */
  readonly inspections?: ReadonlyMap<number, Inspection>;
  readonly onCause?: SupervisorOptions["onCause"];
}

/** Where many ranks compute on few cores, their lease threads wait long for a turn. */
function leaseForCrowd(size: number): Partial<Settings> {
  if (process.env.RANKWIRE_LEASE_SECONDS) return {};
  return { leaseSeconds: Math.max(readSettings({}).leaseSeconds, Math.ceil(size / availableParallelism())) };
}

async function compile({ program, isBuiltIn, inspections }: JobPlan, folder: string): Promise<string> {
  if (isBuiltIn) return program;
  const { compileProgram } = await import("../loader/compile.js");
  const chosen = [...(inspections?.values() ?? [])];
  const stopsAtStart = chosen.some(({ waitsForDebugger }) => waitsForDebugger);
  const debugging = chosen.length > 0 ? { stopsAtStart } : undefined;
  return (await compileProgram(program, { folder, debugging })).module;
}

/**
 * Runs a job on this machine, with its services in this process, and resolves with its exit code. It takes over
 * this process's standard streams and signals meanwhile, and prints the first cause of a failure.
 */
export async function runLocalJob(plan: JobPlan): Promise<number> {
  leaveInheritedPlace(process.env);
  const { restarts } = readSettings(process.env, { restarts: plan.restarts });
  const startMs = performance.now();
  if (restarts === undefined) return (await runAttempt(plan, 0)).exitCode;
  // Each attempt leaves its listeners behind.
  for (const emitter of [process, process.stdout, process.stderr]) emitter.setMaxListeners(0);
  for (let attempt = 0; ; attempt++) {
    const spentSeconds = (performance.now() - startMs) / 1000;
    const { exitCode, isFinal } = await runAttempt(
      { ...plan, settings: { ...plan.settings, attempt } },
      spentSeconds,
    );
    if (exitCode === 0 || isFinal || attempt === restarts) return exitCode;
    process.stderr.write(`rankwire: restart ${attempt + 1} of ${restarts}\n`);
  }
}

async function runAttempt(plan: JobPlan, spentSeconds: number): Promise<JobOutcome> {
  const { size, program, args, windowReplicas } = plan;
  const shared: Partial<Settings> = {
    token: randomBytes(32).toString("base64url"),
    job: `local-${randomBytes(6).toString("hex")}`,
    listen: `${LOOPBACK}:0`,
    advertise: LOOPBACK,
    size,
    ...leaseForCrowd(size),
    ...(plan.inspections?.size ? { joinTimeoutSeconds: DEBUGGED_JOIN_SECONDS } : {}),
    ...plan.settings,
  };
  const settings = readSettings(process.env, shared);
  checkProcesses(size, settings.ranksPerProcess, plan.nodes);
  if (windowReplicas > 1 && settings.redis === undefined) {
    const detail = `${windowReplicas} window shards need a Redis to share their epochs and locks: add --redis URL`;
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  checkOpenFiles(size, settings.ranksPerProcess, windowReplicas);
  if (settings.tuning !== undefined) {
    // A bad file gets one message, before any rank starts.
    (await import("../../services/rank/collectives/tuning/file.js")).readTuningFile(settings.tuning);
    Object.assign(shared, { tuning: resolve(settings.tuning) });
  }

  // Ranks come first: Node and the library load in them while the program compiles and the services start.
  const folder = makeWorkFolder();
  const { graceSeconds, ranksPerProcess } = settings;
  const supervisor = new Supervisor({
    size,
    ranksPerProcess,
    title: program,
    inputRank: plan.inputRank ?? 0,
    tagOutput: plan.tagOutput,
    graceSeconds,
    folder,
    onCause: plan.onCause,
  });
  let services: LocalServices | undefined;
  const askStatus = async (): Promise<JobStatus[]> =>
    services
      ? (await import("../status/ask.js")).askStatus(services.coordinator, settings, settings.job)
      : [];
  const liftLimit =
    plan.timeoutSeconds === undefined
      ? undefined
      : limitTime(plan.timeoutSeconds, spentSeconds, supervisor, askStatus);
  try {
    const compiled = compile(plan, folder);
    // Awaited below, once the services can be closed.
    compiled.catch(() => undefined);
    const { startLocalServices } = await import("./local-services.js");
    // A layout stands for a cluster, where the shards have nodes of their own.
    const shards = { count: windowReplicas, socketFolder: plan.nodes ? undefined : folder };
    const titled = { ...settings, traceTitle: settings.traceTitle ?? basename(program) };
    services = await startLocalServices(`${LOOPBACK}:0`, titled, shards, {
      onJobFormed: () => supervisor.judge((verdict) => verdict.started(settings.faultTolerant)),
      onJobFailed: (_job, failure) => supervisor.judge((verdict) => verdict.coordinatorSaw(failure)),
      onRankFailed: (_job, rank, { detail }) => supervisor.dismiss(rank, detail),
    });
    leaveJobCard(folder, program, services.coordinator, settings);
    const module = await compiled;
    for (const [rank, child] of supervisor.ranks.entries()) {
      const placement = {
        coordinator: services.coordinator,
        rank,
        node: plan.nodes?.[rank],
        socketFolder: folder,
        metricsListen: rankMetricsListen(settings, rank),
      };
      const environment = toEnvironment({ ...shared, ...placement });
      child.start({ module, program, args, environment, inspection: plan.inspections?.get(rank) });
    }
    return await supervisor.finish();
  } catch (thrown) {
    supervisor.cancel();
    await supervisor.finish();
    throw thrown;
  } finally {
    liftLimit?.();
    await services?.close();
  }
}
