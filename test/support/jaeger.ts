import { eventually, startProcess } from "./launch";
import { describeWith } from "./programs";
import { freePort } from "./redis";

export const describeWithJaeger = describeWith(
  "Jaeger",
  ["jaeger-all-in-one", "version"],
  "micromamba install -c conda-forge jaeger-all-in-one",
);

const UNUSED_LISTENERS = [
  "admin.http.host-port",
  "collector.http-server.host-port",
  "http-server.host-port",
  "processor.jaeger-binary.server-host-port",
  "processor.jaeger-compact.server-host-port",
  "processor.zipkin-compact.server-host-port",
];

/** A real Jaeger on loopback. conda-forge's is older than OTLP, so `env` sends it Zipkin's format. */
export async function startJaeger() {
  const address = async () => `127.0.0.1:${await freePort()}`;
  const [zipkin, query, collector] = [await address(), await address(), await address()];
  const flags = [
    ...UNUSED_LISTENERS.map((name) => `--${name}=127.0.0.1:0`),
    `--collector.zipkin.host-port=${zipkin}`,
    `--collector.grpc-server.host-port=${collector}`,
    `--reporter.grpc.host-port=${collector}`,
    `--query.http-server.host-port=${query}`,
    `--query.grpc-server.host-port=${await address()}`,
  ];
  const jaeger = startProcess("jaeger-all-in-one", flags, { env: { JAEGER_DISABLED: "true" } });
  await jaeger.waitFor(/"status":"ready"/);
  const ask = async (path: string) => (await (await fetch(`http://${query}/api/${path}`)).json()).data;
  await eventually(
    () =>
      ask("services").then(
        () => true,
        () => false,
      ),
    "Jaeger answers",
  );
  return {
    env: { OTEL_TRACES_EXPORTER: "zipkin", OTEL_EXPORTER_ZIPKIN_ENDPOINT: `http://${zipkin}/api/v2/spans` },
    ask,
    async stop() {
      jaeger.child.kill("SIGKILL");
      await jaeger.finished;
    },
  };
}
