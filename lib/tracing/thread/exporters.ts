// Each exporter reads its own OTEL_EXPORTER_* variables: endpoint, headers, certificates, compression, timeout.
import { writeSync } from "node:fs";
import { ExportResultCode, hrTimeToMilliseconds } from "@opentelemetry/core";
import type { PushMetricExporter } from "@opentelemetry/sdk-metrics";
import type { SpanExporter } from "@opentelemetry/sdk-trace";
import type { OtlpProtocol, SpanExporterName } from "../config";

/** The SDK's own writes through `console`, which in a thread is lost at exit. */
const consoleExporter: SpanExporter = {
  export(spans, done) {
    for (const span of spans) {
      const { name, attributes, status } = span;
      const { traceId, spanId } = span.spanContext();
      const [startMs, durationMs] = [span.startTime, span.duration].map(hrTimeToMilliseconds);
      const parentId = span.parentSpanContext?.spanId;
      const shown = {
        name,
        traceId,
        spanId,
        parentId,
        startMs,
        durationMs,
        attributes,
        error: status.message,
      };
      writeSync(1, `${JSON.stringify(shown)}\n`);
    }
    done({ code: ExportResultCode.SUCCESS });
  },
  shutdown: () => Promise.resolve(),
};

export async function spanExporter(name: SpanExporterName, protocol: OtlpProtocol): Promise<SpanExporter> {
  if (name === "console") return consoleExporter;
  if (name === "zipkin") return new (await import("@opentelemetry/exporter-zipkin")).ZipkinExporter();
  const { OTLPTraceExporter } = await {
    "http/protobuf": () => import("@opentelemetry/exporter-trace-otlp-proto"),
    "http/json": () => import("@opentelemetry/exporter-trace-otlp-http"),
    grpc: () => import("@opentelemetry/exporter-trace-otlp-grpc"),
  }[protocol]();
  return new OTLPTraceExporter();
}

export async function metricExporter(protocol: OtlpProtocol): Promise<PushMetricExporter> {
  const { OTLPMetricExporter } = await {
    "http/protobuf": () => import("@opentelemetry/exporter-metrics-otlp-proto"),
    "http/json": () => import("@opentelemetry/exporter-metrics-otlp-http"),
    grpc: () => import("@opentelemetry/exporter-metrics-otlp-grpc"),
  }[protocol]();
  return new OTLPMetricExporter();
}
