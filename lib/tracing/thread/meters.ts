import { PrometheusExporter } from "@opentelemetry/exporter-prometheus";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import type { Resource } from "@opentelemetry/resources";
import { type Address, formatAddress } from "../../address";
import { messageOf } from "../../errors";
import type { TelemetryConfig } from "../config";
import { METRICS, type Reading, type Source } from "../records";
import { metricExporter } from "./exporters";
import type { Resources } from "./readable-span";

async function servePrometheus(address: Address): Promise<PrometheusExporter> {
  const exporter = new PrometheusExporter({ ...address, preventServerStart: true, withoutScopeInfo: true });
  await exporter.startServer().catch((thrown: unknown) => {
    const detail = `${formatAddress(address)} cannot be listened on (${messageOf(thrown)})`;
    throw new Error(`${detail}. Change RANKWIRE_METRICS_LISTEN`);
  });
  return exporter;
}

/** Publishes the latest readings. A process has one metrics resource: that of its first service to report. */
export class Meters {
  readonly #readers: (PrometheusExporter | PeriodicExportingMetricReader)[];
  readonly #resources: Resources;
  readonly #latest = new Map<string, readonly Reading[]>();
  #provider: MeterProvider | undefined;

  private constructor(readers: (PrometheusExporter | PeriodicExportingMetricReader)[], resources: Resources) {
    this.#readers = readers;
    this.#resources = resources;
  }

  static async start(config: TelemetryConfig, resources: Resources): Promise<Meters> {
    const { prometheus, metricProtocol, metricIntervalMs: exportIntervalMillis } = config;
    const readers = [];
    if (prometheus) readers.push(await servePrometheus(prometheus));
    if (metricProtocol) {
      const exporter = await metricExporter(metricProtocol);
      readers.push(new PeriodicExportingMetricReader({ exporter, exportIntervalMillis }));
    }
    return new Meters(readers, resources);
  }

  update(source: Source, readings: readonly Reading[]): void {
    this.#provider ??= this.#publish(this.#resources.of(source));
    this.#latest.set(`${source.service}/${source.instance}`, readings);
  }

  async flush(): Promise<void> {
    await this.#provider?.forceFlush();
  }

  #publish(resource: Resource): MeterProvider {
    const provider = new MeterProvider({ resource, readers: this.#readers });
    const meter = provider.getMeter("rankwire");
    for (const [metric, [kind, unit, description]] of Object.entries(METRICS)) {
      const create = kind === "counter" ? "createObservableCounter" : "createObservableGauge";
      meter[create](metric, { unit, description }).addCallback((result) => {
        for (const readings of this.#latest.values())
          for (const [name, value, attributes] of readings)
            if (name === metric) result.observe(value, attributes);
      });
    }
    return provider;
  }
}
