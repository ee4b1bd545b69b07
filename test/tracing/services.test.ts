// The long-running services: a client's traceparent, and metrics.
import { once } from "node:events";
import { createServer } from "node:net";
import { credentials, Metadata } from "@grpc/grpc-js";
import { RankServiceClient, RankServiceService } from "../../proto/generated/rankwire/v1/rank_service";
import { withCollector } from "../support/collector";
import { eventually, program, rankwire, startJob, startRankwire } from "../support/launch";
import { freePort } from "../support/redis";

/** A port whose next one is free as well. */
async function freePair(): Promise<number> {
  const port = await freePort();
  const probe = createServer().listen(port + 1, "127.0.0.1");
  const isFree = await once(probe, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => probe.close(resolve));
  return isFree ? port : freePair();
}

test("a client's call goes under its traceparent, unless that is not sampled", () =>
  withCollector(async ({ env, named }) => {
    const port = await freePort();
    const world = startRankwire(["serve", "-n", "1", "--port", `${port}`], {
      env: { ...env, RANKWIRE_TOKEN: "token-1" },
    });
    await world.waitFor(new RegExp(`${port}`));
    const client = new RankServiceClient(`127.0.0.1:${port}`, credentials.createInsecure(), {
      "grpc.enable_http_proxy": 0,
    });
    const [traceId, spanId] = ["ab".repeat(16), "cd".repeat(8)];
    for (const traceparent of [`00-${traceId}-${spanId}-01`, `00-${traceId}-${spanId}-00`, "malformed"]) {
      const metadata = Metadata.fromHttp2Headers({ authorization: "Bearer token-1", traceparent });
      const request = RankServiceService.barrier.requestDeserialize(Buffer.alloc(0));
      expect(await new Promise((resolve) => client.barrier(request, metadata, resolve))).toBeNull();
    }
    client.close();
    world.child.kill("SIGTERM");
    await world.finished;
    const [rank] = named("rank 0");
    expect(
      named("barrier").sort((a, b) => a.attributes["rankwire.sequence"] - b.attributes["rankwire.sequence"]),
    ).toMatchObject([
      { traceId, parentSpanId: spanId, links: [{ spanId: rank.spanId }] },
      { traceId: rank.traceId, parentSpanId: rank.spanId, attributes: { "rankwire.sequence": 2 } },
    ]);
  }));

test("metrics are served to Prometheus, and pushed over OTLP when asked", () =>
  withCollector(async ({ url, requests, text }) => {
    const port = await freePair();
    const body = `
      for (let i = 0; i < 300; i++) await world.allreduce(new Float64Array(4), "sum");
      await world.allocateWindow(Float64Array, 1000);
      await world.send(1, { dest: 0, tag: 1 });
      process.on("SIGTERM", () => process.exit());
      setTimeout(() => undefined, 100_000);
      await world.recv({ tag: 2 });`;
    const job = startJob(1, program(body), {
      flags: ["--metrics-listen", `127.0.0.1:${port}`],
      env: { OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: `${url}/v1/metrics`, OTEL_BSP_SCHEDULE_DELAY: "50" },
    });
    const scrape = (at: number, ready: RegExp) =>
      eventually(async () => {
        const page = await fetch(`http://127.0.0.1:${at}/metrics`).then(
          (answer) => answer.text(),
          () => "",
        );
        return ready.test(page) && page;
      }, `port ${at} shows ${ready}`);
    expect((await scrape(port + 1, /^rankwire_messages_unreceived\S* 1$/m)).split("\n")).toEqual(
      expect.arrayContaining([
        'rankwire_calls_total{rank="0",call="allreduce"} 300',
        `rankwire_call_bytes_total{rank="0",call="allreduce"} ${300 * 32}`,
        'rankwire_calls_pending{rank="0"} 1',
      ]),
    );
    expect(await scrape(port, /^rankwire_window_memory_bytes\S* 8000$/m)).toMatch(
      /^rankwire_jobs_running 1$/m,
    );

    const second = await rankwire([
      "coordinator",
      "--listen",
      "127.0.0.1:0",
      "--metrics-listen",
      `127.0.0.1:${port}`,
    ]);
    expect(second).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/EADDRINUSE.*RANKWIRE_METRICS_LISTEN\n$/),
    });

    job.child.kill("SIGTERM");
    await job.finished;
    expect(new Set(requests.map(({ path }) => path))).toEqual(new Set(["/v1/metrics"]));
    expect(text()).toContain("rankwire.call.bytes");
  }));
