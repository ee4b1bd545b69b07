// What the settings and the standard OTEL_* variables ask for. Reading them loads nothing of OpenTelemetry.
import { type Address, parseAddress } from "../address";
import type { Environment, Settings } from "../settings";

const SPAN_EXPORTERS = ["otlp", "zipkin", "console"] as const;
const METRIC_EXPORTERS = ["otlp", "prometheus"] as const;
const PROTOCOLS = ["http/protobuf", "http/json", "grpc"] as const;
const PROMETHEUS_PORT = 9464;

export type SpanExporterName = (typeof SPAN_EXPORTERS)[number];
export type OtlpProtocol = (typeof PROTOCOLS)[number];

export interface TelemetryConfig {
  /** Empty when tracing is off. */
  readonly spanExporters: readonly SpanExporterName[];
  readonly spanProtocol: OtlpProtocol;
  /** The share of calls to keep after the first ones. Without it, the share falls as the job goes on. */
  readonly keptShare: number | undefined;
  readonly maxQueuedSpans: number;
  readonly spansPerExport: number;
  readonly exportDelayMs: number;
  /** Set when metrics are pushed. */
  readonly metricProtocol: OtlpProtocol | undefined;
  readonly metricIntervalMs: number;
  readonly prometheus: Address | undefined;
}

/** As OpenTelemetry specifies, a bad value gets a warning and counts as unset: it may be meant for another SDK. */
class Variables {
  readonly #environment: Environment;
  readonly #warn: (message: string) => void;

  constructor(environment: Environment, warn: (message: string) => void) {
    this.#environment = environment;
    this.#warn = warn;
  }

  text(name: string): string | undefined {
    const text = this.#environment[name]?.trim();
    return text === "" ? undefined : text;
  }

  words<Word extends string>(name: string, known: readonly Word[]): Word[] {
    const words = new Set(
      this.text(name)
        ?.toLowerCase()
        .match(/[^,\s]+/g),
    );
    for (const word of words) {
      if (!known.includes(word as Word)) this.#ignore(name, word, `one of ${known.join(", ")}`);
    }
    return known.filter((word) => words.has(word));
  }

  number(name: string, minimum: number, maximum = 2 ** 31 - 1): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (Number(text) >= minimum && Number(text) <= maximum) return Number(text);
    this.#ignore(name, text, `a number from ${minimum} to ${maximum}`);
    return undefined;
  }

  protocol(signal: "TRACES" | "METRICS"): OtlpProtocol {
    return (
      this.words(`OTEL_EXPORTER_OTLP_${signal}_PROTOCOL`, PROTOCOLS)[0] ??
      this.words("OTEL_EXPORTER_OTLP_PROTOCOL", PROTOCOLS)[0] ??
      "http/protobuf"
    );
  }

  #ignore(name: string, value: string, expected: string): void {
    this.#warn(`ignoring ${JSON.stringify(value)} in ${name}: it must be ${expected}`);
  }
}

const SAMPLERS = ["always_on", "always_off", "traceidratio"].flatMap((name) => [name, `parentbased_${name}`]);

function spanExporters(variables: Variables, isAsked: boolean): SpanExporterName[] {
  const named = variables.words("OTEL_TRACES_EXPORTER", [...SPAN_EXPORTERS, "none"]);
  if (named.includes("none")) return isAsked ? ["otlp"] : [];
  if (named.length > 0) return named as SpanExporterName[];
  const endpoint =
    variables.text("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") ?? variables.text("OTEL_EXPORTER_OTLP_ENDPOINT");
  return isAsked || endpoint !== undefined ? ["otlp"] : [];
}

function keptShare(variables: Variables, sampler: string | undefined): number | undefined {
  if (sampler === "always_on") return 1;
  return sampler?.endsWith("ratio") ? (variables.number("OTEL_TRACES_SAMPLER_ARG", 0, 1) ?? 1) : undefined;
}

function prometheusAddress(variables: Variables): Address {
  return {
    host: variables.text("OTEL_EXPORTER_PROMETHEUS_HOST") ?? "127.0.0.1",
    port: Math.floor(variables.number("OTEL_EXPORTER_PROMETHEUS_PORT", 1, 65_535) ?? PROMETHEUS_PORT),
  };
}

/** Undefined when there are neither traces nor metrics to give. */
export function readTelemetryConfig(
  environment: Environment,
  { trace, metricsListen }: Partial<Settings>,
  warn: (message: string) => void,
): TelemetryConfig | undefined {
  const variables = new Variables(environment, warn);
  if (variables.text("OTEL_SDK_DISABLED")?.toLowerCase() === "true") return undefined;
  const [sampler] = variables.words("OTEL_TRACES_SAMPLER", SAMPLERS);
  const exporters = sampler?.endsWith("off") ? [] : spanExporters(variables, trace === true);
  // The general endpoint alone does not turn metrics on, as it is often Jaeger's, which takes none.
  const readers = variables.words("OTEL_METRICS_EXPORTER", [...METRIC_EXPORTERS, "none"]);
  const hasEndpoint = variables.text("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT") !== undefined;
  const isPushed = readers.includes("otlp") || (readers.length === 0 && hasEndpoint);
  const standard = readers.includes("prometheus") ? prometheusAddress(variables) : undefined;
  const prometheus = metricsListen === undefined ? standard : parseAddress(metricsListen);
  if (exporters.length === 0 && !isPushed && prometheus === undefined) return undefined;
  return {
    spanExporters: exporters,
    spanProtocol: variables.protocol("TRACES"),
    keptShare: keptShare(variables, sampler),
    maxQueuedSpans: variables.number("OTEL_BSP_MAX_QUEUE_SIZE", 1) ?? 65_536,
    spansPerExport: Math.floor(variables.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 1) ?? 512),
    exportDelayMs: variables.number("OTEL_BSP_SCHEDULE_DELAY", 1) ?? 1000,
    metricProtocol: isPushed ? variables.protocol("METRICS") : undefined,
    metricIntervalMs: variables.number("OTEL_METRIC_EXPORT_INTERVAL", 1) ?? 60_000,
    prometheus,
  };
}
