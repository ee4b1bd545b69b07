import { readTelemetryConfig } from "./config";

const ENDPOINT = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://127.0.0.1:4318" };

function read(environment, settings = {}) {
  const warnings = [];
  return { config: readTelemetryConfig(environment, settings, (line) => warnings.push(line)), warnings };
}

test.each([
  [{}],
  [{ OTEL_SERVICE_NAME: "mine", OTEL_EXPORTER_OTLP_ENDPOINT: " " }],
  [{ ...ENDPOINT, OTEL_SDK_DISABLED: "TRUE" }],
  [{ ...ENDPOINT, OTEL_TRACES_EXPORTER: "none" }],
  [{ ...ENDPOINT, OTEL_TRACES_SAMPLER: "parentbased_always_off" }],
])("is off with %j", (environment) => {
  expect(read(environment)).toEqual({ config: undefined, warnings: [] });
});

test.each([
  [
    ENDPOINT,
    {},
    {
      spanExporters: ["otlp"],
      spanProtocol: "http/protobuf",
      metricProtocol: undefined,
      keptShare: undefined,
    },
  ],
  [{}, { trace: true }, { spanExporters: ["otlp"], prometheus: undefined }],
  [{ ...ENDPOINT, OTEL_TRACES_EXPORTER: "Zipkin, console" }, {}, { spanExporters: ["zipkin", "console"] }],
  [
    { ...ENDPOINT, OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.1" },
    {},
    { keptShare: 0.1 },
  ],
  [
    { OTEL_METRICS_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
    {},
    { spanExporters: [], metricProtocol: "grpc" },
  ],
  [{ OTEL_METRICS_EXPORTER: "prometheus" }, {}, { prometheus: { host: "127.0.0.1", port: 9464 } }],
])("reads %j with %j", (environment, settings, config) => {
  expect(read(environment, settings)).toMatchObject({ config, warnings: [] });
});

test("a bad value gets a warning that names it, and counts as unset", () => {
  expect(
    read({ ...ENDPOINT, OTEL_TRACES_EXPORTER: "jaeger", OTEL_BSP_MAX_QUEUE_SIZE: "many" }),
  ).toMatchObject({
    config: { spanExporters: ["otlp"], maxQueuedSpans: 65_536 },
    warnings: [
      expect.stringMatching(/"jaeger" in OTEL_TRACES_EXPORTER.*otlp/),
      expect.stringMatching(/"many" in OTEL_BSP/),
    ],
  });
});
