// Real jobs, exporting over OTLP to a receiver of ours.
import { ONLY_TRACE_ID, withCollector } from "../support/collector";
import { slowTest } from "../support/depth";
import { eventually, program, runJob, startJob } from "../support/launch";
import { describeWithRedis, freePort, startRedis } from "../support/redis";

const ERROR = 2;
const SLEEP = "const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));";

describeWithRedis("a traced job", () => {
  slowTest("is one trace of calls, links, fences, locks and Redis calls, with no payload or secret", () =>
    withCollector(async ({ env, spans, named, parentOf, text, requests }) => {
      const redis = await startRedis((port) => ["--port", `${port}`, "--requirepass", "redis-secret"]);
      const body = `
        await world.bcast(new Float64Array(8), { root: 1 });
        if (world.rank === 0) await world.send("payload-secret", { dest: 1, tag: 7 });
        else await world.recv();
        await world.send(1, { dest: "argument-secret" as never }).catch(() => undefined);
        const win = await world.allocateWindow(Float64Array, 1);
        await win.fence({ noSucceed: true });
        await win.lock(0);
        await win.unlock(0);
        await win.free();`;
      const secrets = {
        RANKWIRE_REDIS: `redis://:redis-secret@127.0.0.1:${redis.port}`,
        OTEL_SERVICE_NAME: "other",
      };
      const job = await runJob(2, program(body), {
        env: { ...env, ...secrets },
        args: ["--key=command-secret"],
      }).finally(() => redis.stop());
      expect(job).toMatchObject({
        code: 0,
        stdout: "",
        stderr: `rankwire: trace ID ${spans()[0].traceId}\n`,
      });

      expect(new Set(spans().map(({ traceId }) => traceId)).size).toBe(1);
      expect(spans().filter((span) => !parentOf(span))).toMatchObject([
        { name: "program.ts", service: "rankwire-coordinator" },
      ]);
      expect(named("job")).toMatchObject([{ service: "rankwire-coordinator" }]);
      const attributes = {
        "rankwire.communicator": "world",
        "rankwire.sequence": 0,
        "rankwire.algorithm": expect.any(String),
        "rankwire.bytes": 64,
        "rankwire.root": 1,
        "rankwire.wait_seconds": expect.any(Number),
      };
      expect(named("bcast")).toMatchObject(Array(2).fill({ service: "rankwire-rank", attributes }));
      const send = named("send").find((span) => span.attributes["rankwire.tag"] === 7);
      expect(named("recv")).toMatchObject([{ links: [{ spanId: send.spanId }] }]);
      expect(named("send").filter(({ status }) => status.code === ERROR)).toMatchObject(
        Array(2).fill({ status: { message: "MPI_ERR_RANK" } }),
      );
      const inWindowService = spans().filter(({ service }) => service === "rankwire-window");
      expect(inWindowService.map((span) => `${parentOf(span).name} > ${span.name}`)).toEqual(
        expect.arrayContaining([
          "fence > fence: waiting for all ranks",
          "fence > fence: completing operations",
          "fence > redis EVALSHA",
          "lock > lock wait",
          "lock > redis EVALSHA",
        ]),
      );
      expect(text()).not.toMatch(/-secret|\/program\.ts/);
      expect(new Set(requests.map(({ path }) => path))).toEqual(new Set(["/v1/traces"]));
    }),
  );
});

test("a fence names the last rank to arrive, and a lock its holder, as ranks of the world", () =>
  withCollector(async ({ env, named, parentOf }) => {
    const body = `${SLEEP}
      const reversed = await world.split({ color: 0, key: -world.rank });
      const win = await reversed.allocateWindow(Int32Array, 1);
      await using other = await world.allocateWindow(Int32Array, 1);
      // The sync follows the call on one stream, so a rank dawdles only once the shard has the other's call.
      const announce = (call) => Promise.all([call, other.sync().then(() => world.send(0, { dest: 1 - world.rank }))]);
      const isWaitedFor = () => world.recv().then(() => sleep(50));
      await (world.rank === 0 ? announce(win.fence()) : isWaitedFor().then(() => win.fence()));
      if (world.rank === 0) await win.lock(1);
      await world.barrier();
      await (world.rank === 0 ? isWaitedFor() : announce(win.lock(1)));
      await win.unlock(1);
      await win.free();`;
    expect(await runJob(2, program(body), { env })).toMatchObject({ code: 0, stderr: ONLY_TRACE_ID });
    const waits = [0, 1].flatMap((rank) => named(`waiting for rank ${rank}`));
    const told = waits.map(
      (span) => `${parentOf(span).name} on ${span.attributes["rankwire.rank"]}: ${span.name}`,
    );
    expect(told.filter((line) => /^(fence|lock) /.test(line))).toEqual([
      "lock on 1: waiting for rank 0",
      "fence on 0: waiting for rank 1",
    ]);
  }));

slowTest("a stall that the sampler passes over is kept, in a message, a collective, a fence and a lock", () =>
  withCollector(async ({ env, named, parentOf }) => {
    const body = `${SLEEP}
      const stall = () => (world.rank === 1 ? sleep(700) : undefined);
      await using win = await world.allocateWindow(Int32Array, 1);
      await stall();
      await world.allreduce(1, "sum");
      await stall();
      await (world.rank === 1 ? Promise.all([0, 2].map((dest) => world.send(0, { dest }))) : world.recv());
      await stall();
      await win.fence({ noSucceed: true });
      if (world.rank === 1) await win.lock(0);
      await world.barrier();
      await (stall() ?? win.lock(0, { shared: true }));
      await win.unlock(0);`;
    const sampler = { OTEL_TRACES_SAMPLER: "traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" };
    const flags = ["--trace-first-calls", "0", "--trace-title", "nightly <b>"];
    expect(await runJob(3, program(body), { env: { ...env, ...sampler }, flags })).toMatchObject({ code: 0 });
    const told = named("waiting for rank 1").map(
      (span) => `${parentOf(span).name} ${span.attributes["rankwire.rank"]}`,
    );
    const calls = ["allreduce", "recv", "fence", "lock"];
    expect(told).toEqual(expect.arrayContaining(calls.flatMap((call) => [`${call} 0`, `${call} 2`])));
    expect([0, 2].flatMap((rank) => named(`rank ${rank} waited for rank 1`))).toHaveLength(2);
    expect(parentOf(named("job")[0]).name).toBe("nightly <b>");
  }),
);

slowTest("--trace sends protobuf with the configured headers, even where the exporter is set to none", () =>
  withCollector(async ({ url, requests, text }) => {
    const env = {
      OTEL_TRACES_EXPORTER: "none",
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=blue",
    };
    const loaded =
      "console.log(Object.keys(createRequire(process.execPath).cache).filter((path) => /@opentelemetry|pino/.test(path)).length)";
    const source = `import { createRequire } from "node:module"; ${program(`await world.barrier(); ${loaded}`)}`;
    expect(await runJob(1, source, { env })).toMatchObject({ code: 0, stdout: "0\n" });
    expect(requests).toEqual([]);

    expect((await runJob(1, source, { env, flags: ["--trace"] })).stdout).toMatch(/^[1-9]/);
    expect(requests[0].headers).toMatchObject({ "content-type": "application/x-protobuf", "x-team": "blue" });
    expect(text()).toContain("barrier");
  }),
);

slowTest("a job that fails leaves its spans, marked, and logs that name its trace", () =>
  withCollector(async ({ env, named, text }) => {
    const body = `await world.barrier(); if (world.rank === 1) throw new Error("thrown-secret"); await world.recv();`;
    const { code, stderr } = await runJob(2, program(body), { env, flags: ["--log-json"] });
    expect(code).toBe(1);
    expect(named("barrier")).toHaveLength(2);
    expect(named("recv")).toMatchObject([{ status: { code: ERROR, message: "MPI_ERR_PROC_FAILED" } }]);
    expect(named("job failed")).toMatchObject([
      { status: { code: ERROR }, attributes: { "rankwire.failed_rank": 1 } },
    ]);
    expect(text()).not.toContain("thrown-secret");
    const [{ traceId, attributes }] = named("job");
    expect(stderr.match(/^\{.*/gm).map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({
        level: "error",
        job: attributes["rankwire.job"],
        rank: 1,
        trace_id: traceId,
      }),
    );
  }),
);

slowTest("a job that hangs has a root while it runs, and shows its stuck call after Ctrl-C", () =>
  withCollector(async ({ env, named }) => {
    const body = `${SLEEP} void sleep(100_000); const stuck = world.recv(); console.log("stuck"); await stuck;`;
    const job = startJob(1, program(body), { env });
    await job.waitFor(/stuck/);
    await eventually(() => named("job").length + named("rank 0").length === 2, "the anchors arrive");
    job.child.kill("SIGINT");
    expect((await job.finished).code).toBe(130);
    expect(named("recv")).toMatchObject([{ status: { code: ERROR, message: "MPI_ERR_PENDING" } }]);
  }),
);

slowTest("a collector that is silent or absent fails no job, and the dropped spans are counted", () =>
  withCollector(async ({ url }) => {
    const source = program("for (let i = 0; i < 10; i++) await world.barrier();");
    const jobs = [url, `http://127.0.0.1:${await freePort()}`].map((endpoint) =>
      // An exit that waited for this timeout would fail the test by its own.
      runJob(1, source, {
        env: { OTEL_EXPORTER_OTLP_ENDPOINT: endpoint, OTEL_EXPORTER_OTLP_TIMEOUT: "600000" },
      }),
    );
    for (const { code, stderr } of await Promise.all(jobs)) {
      expect(code).toBe(0);
      // Ten calls, the rank's anchor and its summary; then the job's title, its root and its outcome.
      expect(stderr).toMatch(/dropped 12 of 12 spans: the collector[^]*dropped 3 of 3 spans/);
    }
  }, {}),
);

test("every span of a burst either arrives or is reported as dropped", () =>
  withCollector(async ({ env, spans }) => {
    const limits = { OTEL_TRACES_SAMPLER: "always_on", OTEL_BSP_MAX_QUEUE_SIZE: "100" };
    const source = program("await Promise.all(Array.from({ length: 3000 }, () => world.barrier()));");
    const { stderr } = await runJob(1, source, { env: { ...env, ...limits } });
    const [, dropped] = /dropped (\d+) of 3002 spans: .*OTEL_BSP_MAX_QUEUE_SIZE/.exec(stderr);
    expect(spans().filter(({ service }) => service === "rankwire-rank")).toHaveLength(3002 - Number(dropped));
  }));
