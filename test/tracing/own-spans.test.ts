// Programs that make spans of their own.
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ONLY_TRACE_ID, withCollector } from "../support/collector";
import { rankwire, ROOT, scratchFolder } from "../support/launch";

const PACKAGES = join(ROOT, "node_modules", "@opentelemetry");

function project(setUp: string) {
  const folder = scratchFolder({
    "program.ts": `
      import { trace } from "@opentelemetry/api";
      import { run } from "rankwire";
      ${setUp}
      const tracer = trace.getTracer("mine");
      await run((world) => tracer.startActiveSpan("step", async (span) => {
        await null;
        await world.barrier();
        span.end();
      }));`,
  });
  return { folder, packages: join(folder, "node_modules", "@opentelemetry") };
}

function ownCopyOfApi(packages: string) {
  const filter = (path: string) => !/\/(esm|esnext)$|\.(map|d\.ts)$/.test(path);
  cpSync(join(PACKAGES, "api"), join(packages, "api"), { recursive: true, filter });
}

test("a program's spans, from its own copy of the API, go between its rank and its calls", () =>
  withCollector(async ({ env, named, parentOf }) => {
    const { folder, packages } = project("");
    ownCopyOfApi(packages);
    expect(await rankwire(["run", "-n", "1", "program.ts"], { cwd: folder, env })).toMatchObject({
      code: 0,
      stderr: ONLY_TRACE_ID,
    });
    const step = parentOf(named("barrier")[0]);
    expect([step.name, parentOf(step).name]).toEqual(["step", "rank 0"]);
  }));

test("a program with its own SDK keeps its exporter, and its spans still nest in the job's trace", () =>
  withCollector(async ({ env, named }) => {
    const { folder, packages } = project(`
      import { NodeSDK } from "@opentelemetry/sdk-node";
      const onEnd = (span) => console.log(JSON.stringify({ ...span.spanContext(), parentId: span.parentSpanContext.spanId }));
      const spanProcessors = [{ onStart() {}, onEnd, async forceFlush() {}, async shutdown() {} }];
      new NodeSDK({ spanProcessors, autoDetectResources: false, metricReaders: [], logRecordProcessors: [] }).start();`);
    ownCopyOfApi(packages);
    symlinkSync(join(PACKAGES, "sdk-node"), join(packages, "sdk-node"));
    const { stdout } = await rankwire(["run", "-n", "1", "program.ts"], { cwd: folder, env });
    const { traceId, spanId, parentId } = JSON.parse(stdout);
    expect(named("barrier")).toMatchObject([{ traceId, parentSpanId: spanId }]);
    expect(named("rank 0")).toMatchObject([{ traceId, spanId: parentId }]);
    expect(named("step")).toEqual([]);
  }));
