import { hostname } from "node:os";
import { type HrTime, type SpanContext, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import {
  defaultResource,
  detectResources,
  envDetector,
  type Resource,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace";
import type { Source, SpanRecord } from "../records";

const OWN_SCOPE = { name: "rankwire" };

/** One resource for each source. Of the SDK's detectors only the environment's runs: others record arguments. */
export class Resources {
  readonly #known = new Map<string, Resource>();
  readonly #shared = defaultResource()
    .merge(resourceFromAttributes({ "host.name": hostname(), "process.pid": process.pid }))
    .merge(detectResources({ detectors: [envDetector] }));

  of({ service, instance }: Source): Resource {
    const key = `${service}/${instance}`;
    const resource =
      this.#known.get(key) ??
      this.#shared.merge(
        resourceFromAttributes({ "service.name": service, "service.instance.id": instance }),
      );
    this.#known.set(key, resource);
    return resource;
  }
}

/** Jaeger's Zipkin port refuses a whole batch for a fraction of a microsecond, or for a duration of 0. */
const wholeMicroseconds = (ms: number): number => Math.round(ms * 1000);

function hrTime(microseconds: number): HrTime {
  return [Math.floor(microseconds / 1e6), (microseconds % 1e6) * 1000];
}

function contextOf(traceId: string, spanId: string): SpanContext {
  return { traceId, spanId, traceFlags: TraceFlags.SAMPLED };
}

export function readableSpan(span: SpanRecord, resource: Resource): ReadableSpan {
  const { traceId, parentId, startMs, endMs, error } = span;
  const context = contextOf(traceId, span.spanId);
  const start = wholeMicroseconds(startMs);
  const duration = Math.max(1, wholeMicroseconds(endMs) - start);
  return {
    name: span.name,
    kind: span.kind ?? SpanKind.INTERNAL,
    spanContext: () => context,
    parentSpanContext: parentId === undefined ? undefined : contextOf(traceId, parentId),
    startTime: hrTime(start),
    endTime: hrTime(start + duration),
    duration: hrTime(duration),
    status:
      error === undefined ? { code: SpanStatusCode.UNSET } : { code: SpanStatusCode.ERROR, message: error },
    attributes: Object.fromEntries(
      Object.entries(span.attributes).filter(([, value]) => value !== undefined),
    ),
    links: (span.links ?? []).map((link) => ({
      context: contextOf(link.traceId, link.spanId),
      attributes: link.attributes,
    })),
    events: (span.events ?? []).map(({ name, atMs, attributes }) => ({
      name,
      attributes,
      time: hrTime(wholeMicroseconds(atMs)),
    })),
    ended: true,
    resource,
    instrumentationScope: span.scope ?? OWN_SCOPE,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}
