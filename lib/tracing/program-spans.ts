// Joins the spans that a user's program makes through @opentelemetry/api to the job's trace.
import type * as Api from "@opentelemetry/api";
import type { ReadableSpan, SpanProcessor } from "@opentelemetry/sdk-trace";
import type { ParentSpan, SpanIds } from "./ids";
import type { Recorder, Source, SpanRecord } from "./records";

const API_ENTRY = /[\\/]@opentelemetry[\\/]api[\\/]build[\\/]src[\\/]index\.js$/;
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

function loadedApiCopies(): (typeof Api)[] {
  const entries = Object.entries(require.cache).filter(([path]) => API_ENTRY.test(path));
  return entries.map(([, module]) => module!.exports as typeof Api);
}

const toMs = ([seconds, nanoseconds]: Api.HrTime): number => seconds * 1e3 + nanoseconds / 1e6;

function recordOf(span: ReadableSpan, source: Source, isFailed: boolean): SpanRecord {
  const { name, kind, attributes } = span;
  const idsOf = ({ traceId, spanId }: SpanIds): SpanIds => ({ traceId, spanId });
  return {
    ...idsOf(span.spanContext()),
    parentId: span.parentSpanContext?.spanId,
    source,
    name,
    kind,
    attributes,
    scope: { name: span.instrumentationScope.name, version: span.instrumentationScope.version },
    startMs: toMs(span.startTime),
    endMs: toMs(span.endTime),
    links: span.links.map((link) => ({ ...idsOf(link.context), attributes: link.attributes })),
    events: span.events.map((event) => ({
      name: event.name,
      atMs: toMs(event.time),
      attributes: event.attributes ?? {},
    })),
    error: isFailed ? (span.status.message ?? "") : undefined,
  };
}

export class ProgramSpans {
  /** Whose spans they are. The rank sets it once it knows its number. */
  source: Source = { service: "rankwire-rank", instance: "joining" };
  readonly #api: typeof Api;
  readonly #isInUse: boolean;

  private constructor(api: typeof Api, isInUse: boolean) {
    this.#api = api;
    this.#isInUse = isInUse;
  }

  /** Starts the SDK for the program, unless the program has started its own, whose exporters then keep its spans. */
  static async adopt(recorder: Recorder): Promise<ProgramSpans> {
    const copies = loadedApiCopies();
    // The program's copy, because one that is newer than the registered version ignores the registry.
    const api = copies[0] ?? (await import("@opentelemetry/api"));
    const hasOwnSdk = (globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace !== undefined;
    const program = new ProgramSpans(api, hasOwnSdk || copies.length > 0);
    if (hasOwnSdk) return program;

    const proxies = copies.map(({ trace }) => trace.getTracerProvider());
    const processor: SpanProcessor = {
      onStart: () => undefined,
      onEnd: (span) =>
        recorder.record(recordOf(span, program.source, span.status.code === api.SpanStatusCode.ERROR)),
      forceFlush: () => Promise.resolve(),
      shutdown: () => Promise.resolve(),
    };
    const sdk = await import("@opentelemetry/sdk-node");
    // Left out, each of these would fall back on a default that dials out or records the command's arguments.
    const nothingElse = { autoDetectResources: false, metricReaders: [], logRecordProcessors: [] };
    new sdk.NodeSDK({ spanProcessors: [processor], ...nothingElse }).start();
    // A tracer that was taken from another copy before this moment asks that copy's proxy, not the registry.
    const provider = sdk.api.trace.getTracerProvider();
    for (const proxy of proxies) {
      if (proxy !== provider) (proxy as { setDelegate?(to: unknown): void }).setDelegate?.(provider);
    }
    return program;
  }

  activeSpan(): ParentSpan | undefined {
    const context = this.#api.trace.getActiveSpan()?.spanContext();
    if (context === undefined || /^0+$/.test(context.traceId)) return undefined;
    return { traceId: context.traceId, spanId: context.spanId, isSampled: (context.traceFlags & 1) === 1 };
  }

  /** A context slows every promise in the process, so a program that has not loaded the API gets none. */
  under<T>(parent: SpanIds, run: () => T): T {
    if (!this.#isInUse) return run();
    const { context, trace, TraceFlags } = this.#api;
    return context.with(
      trace.setSpanContext(context.active(), { ...parent, traceFlags: TraceFlags.SAMPLED }),
      run,
    );
  }
}
