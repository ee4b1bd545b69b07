// The entry point of the exporting thread.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../errors";
import { spanExporter } from "./exporters";
import { Counter, type TelemetryBatch, type Started, type ThreadData } from "./link";
import type { Meters } from "./meters";
import { readableSpan, Resources } from "./readable-span";
import { SpanQueue } from "./span-queue";

/**
 * At exit, a collector gets this long, counted from when it last owed an answer. So one that has been silent for
 * a while costs nothing more, and a launcher's wait runs beside those of its ranks.
 */
const COLLECTOR_PATIENCE_MS = 1500;

const { config, counters, troubles } = workerData as ThreadData;

async function start(): Promise<void> {
  const resources = new Resources();
  const exporters = await Promise.all(
    config.spanExporters.map((name) => spanExporter(name, config.spanProtocol)),
  );
  const queue = new SpanQueue(exporters, config.spansPerExport, (count, trouble) => {
    const before = Atomics.add(counters, trouble ? Counter.Failed : Counter.Exported, BigInt(count));
    if (trouble && before === 0n) troubles.postMessage(trouble);
  });
  let meters: Meters | undefined;
  if (config.metricProtocol ?? config.prometheus)
    meters = await (await import("./meters.js")).Meters.start(config, resources);

  const flush = async (): Promise<void> => {
    const patience = sleep(Math.max(0, COLLECTOR_PATIENCE_MS - queue.silentMs));
    await Promise.race([Promise.allSettled([queue.drained(), meters?.flush()]), patience]);
    Atomics.store(counters, Counter.Flushed, 1n);
    Atomics.notify(counters, Counter.Flushed);
  };
  parentPort!.on("message", ({ spans, readings, isLast }: TelemetryBatch) => {
    queue.add(spans.map((span) => readableSpan(span, resources.of(span.source))));
    for (const [source, values] of readings) meters?.update(source, values);
    if (isLast) void flush();
  });
}

start().then(
  () => parentPort!.postMessage({} satisfies Started),
  (thrown: unknown) =>
    parentPort!.postMessage({
      refusal: `cannot export traces or metrics: ${messageOf(thrown)}`,
    } satisfies Started),
);
