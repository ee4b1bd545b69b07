// The top of a job's trace. The coordinator records it; a job that has no coordinator of its own leaves it to rank 0.
import { jobTrace, newSpanId } from "./ids";
import type { Recorder, Source, SpanRecord } from "./records";

export interface JobIdentity {
  readonly job: string;
  readonly generation: string;
  /** Jaeger lists a trace under the name of its top span. */
  readonly title: string;
}

export interface JobError {
  readonly code: string;
  readonly rank?: number | undefined;
}

/** The title stands above the span `job`, whose name is the same for every job so that queries can find it. */
function recordTop(recorder: Recorder, { title }: JobIdentity, job: SpanRecord): void {
  const spanId = newSpanId();
  recorder.record({ ...job, spanId, name: title });
  recorder.record({ ...job, parentId: spanId });
  recorder.announce?.(job.traceId);
}

/** Records the root at once, so that a job that hangs has one. Gives the function that records the outcome. */
export function beginJobSpans(
  recorder: Recorder,
  source: Source,
  identity: JobIdentity,
  size: number,
  nowMs: () => number,
  startMs = nowMs(),
  hasRoot = false,
): (error: JobError | undefined) => void {
  const { root, outcome } = jobTrace(identity);
  const attributes = {
    "rankwire.job": identity.job,
    "rankwire.generation": identity.generation,
    "rankwire.size": size,
  };
  if (!hasRoot)
    recordTop(recorder, identity, { ...root, source, name: "job", startMs, endMs: startMs, attributes });
  const end = (name: string, error?: JobError): void => {
    withdraw();
    recorder.record({
      ...outcome,
      parentId: root.spanId,
      source,
      name,
      startMs,
      endMs: nowMs(),
      attributes: { ...attributes, "rankwire.failed_rank": error?.rank },
      error: error?.code,
    });
    recorder.hurry();
  };
  const withdraw = recorder.beforeExit(() => end("job unfinished", { code: "MPI_ERR_PENDING" }));
  return (error) => end(error ? "job failed" : "job finished", error);
}
