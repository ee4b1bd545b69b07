import { randomBytes } from "node:crypto";
import { createLog } from "../../lib/log";
import type { Settings } from "../../lib/settings";
import { openTelemetry } from "../../lib/tracing";
import { beginJobSpans } from "../../lib/tracing/job-spans";
import { epochMs, type Source } from "../../lib/tracing/records";
import type { CoordinatorParts, JobObservation } from "./core/coordinator";

/** Gives each job the top of its trace, its log lines and its place in the metrics. */
export async function observeJobs(settings: Partial<Settings>): Promise<CoordinatorParts["onJobStarted"]> {
  const telemetry = await openTelemetry(settings);
  const log = createLog(settings, { service: "rankwire-coordinator" });
  const source: Source = { service: "rankwire-coordinator", instance: randomBytes(4).toString("hex") };
  const counts = { jobs: 0, ranks: 0, finished: 0, failed: 0 };
  telemetry?.measure(source, () => [
    ["rankwire.jobs.running", counts.jobs],
    ["rankwire.ranks.running", counts.ranks],
    ["rankwire.jobs", counts.finished, { outcome: "finished" }],
    ["rankwire.jobs", counts.failed, { outcome: "failed" }],
  ]);
  return (job, generation, size, earlierStartMs) => {
    const [traceStartMs, isResumed] = [earlierStartMs ?? epochMs(), earlierStartMs !== undefined];
    const identity = { job, generation };
    const endSpans =
      telemetry &&
      beginJobSpans(
        telemetry,
        source,
        { ...identity, title: settings.traceTitle ?? job },
        size,
        epochMs,
        traceStartMs,
        isResumed,
      );
    counts.jobs++;
    counts.ranks += size;
    log.info({ ...identity, size }, isResumed ? "job resumed" : "job started");
    const ended: JobObservation["ended"] = (failure) => {
      const error = failure && { code: failure.cause?.code ?? "MPI_ERR_OTHER", rank: failure.rank };
      counts.jobs--;
      counts.ranks -= size;
      counts[error ? "failed" : "finished"]++;
      endSpans?.(error);
      if (error) log.error({ ...identity, ...error, cause: failure.cause?.detail }, "job failed");
      else log.info(identity, "job finished");
    };
    return { traceStartMs, ended };
  };
}
