// Spans and metrics as plain data, which is cheap to make and can cross to the exporting thread.
import type { Attributes, SpanKind } from "@opentelemetry/api";
import type { SpanIds } from "./ids";

export type ServiceName = "rankwire-coordinator" | "rankwire-rank" | "rankwire-window";

/** Who made a record. It becomes the record's resource. */
export interface Source {
  readonly service: ServiceName;
  /** Tells ranks or shards apart, also within one process. */
  readonly instance: string;
}

/** Times are since the Unix epoch. */
export interface SpanRecord extends SpanIds {
  readonly source: Source;
  readonly name: string;
  readonly parentId?: string | undefined;
  readonly startMs: number;
  readonly endMs: number;
  readonly attributes: Attributes;
  readonly links?: readonly (SpanIds & { readonly attributes?: Attributes | undefined })[] | undefined;
  /** Marks the span as failed. */
  readonly error?: string | undefined;
  /** The rest is for the spans of a user's program. */
  readonly kind?: SpanKind;
  readonly scope?: { readonly name: string; readonly version?: string };
  readonly events?: readonly { name: string; atMs: number; attributes: Attributes }[];
}

/** Each metric's kind, unit and description. */
export const METRICS = {
  "rankwire.calls": ["counter", "{call}", "Calls that have ended"],
  "rankwire.call.failures": ["counter", "{call}", "Calls that have failed"],
  "rankwire.call.bytes": ["counter", "By", "Data given to calls, or taken by receives"],
  "rankwire.call.seconds": ["counter", "s", "Time from the start of calls to their end"],
  "rankwire.wait.seconds": ["counter", "s", "Time during which the rank had a call unfinished"],
  "rankwire.calls.pending": ["gauge", "{call}", "Unfinished calls"],
  "rankwire.messages.unreceived": ["gauge", "{message}", "Messages that no receive has asked for yet"],
  "rankwire.send.buffer.bytes": ["gauge", "By", "Copies of messages that wait for their receivers"],
  "rankwire.jobs.running": ["gauge", "{job}", "Jobs that have formed and not ended"],
  "rankwire.ranks.running": ["gauge", "{rank}", "Ranks of the running jobs"],
  "rankwire.jobs": ["counter", "{job}", "Jobs that have ended"],
  "rankwire.window.memory.bytes": ["gauge", "By", "Window memory that the shard holds"],
  "rankwire.window.parts": ["gauge", "{part}", "Parts of windows that the shard holds"],
  "rankwire.window.commands": ["counter", "{command}", "Commands that the shard has taken"],
  "rankwire.window.commands.pending": ["gauge", "{command}", "Commands that wait for their answer"],
  "rankwire.window.wait.seconds": ["counter", "s", "Time from commands to their answers"],
  "rankwire.redis.calls": ["counter", "{call}", "Scripts run in Redis"],
  "rankwire.redis.seconds": ["counter", "s", "Time that those scripts took"],
  "rankwire.spans.dropped": ["counter", "{span}", "Spans of this process that reached no collector"],
} as const;

export type MetricName = keyof typeof METRICS;
export type Reading = readonly [name: MetricName, value: number, attributes?: Attributes];

/** Where a service puts what it sees. */
export interface Recorder {
  readonly isTracing: boolean;
  /** Does nothing while tracing is off. */
  record(span: SpanRecord): void;
  /** Tells the user which trace is the job's. */
  announce?(traceId: string): void;
  /** `read` is called about once a second. It takes the place of an earlier reader of the same source. */
  measure(source: Source, read: () => Reading[]): void;
  /** Sends what has been recorded without the usual delay. */
  hurry(): void;
  /** `finish` may record its last spans as the process ends. Gives the function that withdraws it. */
  beforeExit(finish: () => void): () => void;
}

export function epochMs(): number {
  return performance.timeOrigin + performance.now();
}

/** Only an error's class is recorded, because its message may quote a user's data. */
export function errorClass(reason: unknown): string {
  const { code, name } = (reason ?? {}) as { code?: unknown; name?: unknown };
  if (typeof code === "string" && /^MPI_ERR_[A-Z_]+$/.test(code)) return code;
  return name === "AbortError" || name === "TimeoutError" ? name : "Error";
}
