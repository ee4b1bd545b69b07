// Jaeger 1, the only one that installs without a registry, has no OTLP. It takes spans in Zipkin's format.
export const JAEGER_V1_IMAGE = process.env.RANKWIRE_TEST_JAEGER_V1_IMAGE;

export const JAEGER_V1_COMMAND = ["jaeger-all-in-one", "--collector.zipkin.host-port=:9411"];

export function zipkinEnvironment(host: string) {
  return {
    OTEL_TRACES_EXPORTER: "zipkin",
    OTEL_EXPORTER_ZIPKIN_ENDPOINT: `http://${host}:9411/api/v2/spans`,
  };
}
