import { ONLY_TRACE_ID } from "../support/collector";
import { describeWithJaeger, startJaeger } from "../support/jaeger";
import { eventually, program, runJob } from "../support/launch";

describeWithJaeger("a real Jaeger", () => {
  test("shows a job as one tree across the three services, and names the rank that was late", async () => {
    const jaeger = await startJaeger();
    try {
      const body = `
        if (world.rank === 1) await new Promise((resolve) => setTimeout(resolve, 1500));
        await world.allreduce(1, "sum");
        const win = await world.allocateWindow(Float64Array, 1);
        await win.fence();
        await win.free();`;
      const job = await runJob(2, program(body), { env: jaeger.env });
      expect(job).toMatchObject({ code: 0, stderr: ONLY_TRACE_ID });

      const names = ({ spans }) => spans.map(({ operationName }) => operationName);
      const isWhole = (trace) => names(trace).filter((name) => / waited|^job/.test(name)).length === 4;
      const traces = await eventually(async () => {
        const found = await jaeger.ask("traces?service=rankwire-rank");
        return found.some(isWhole) && found;
      }, "Jaeger has stored the trace");
      expect(traces).toHaveLength(1);
      const [{ traceID, spans, processes }] = traces;
      expect(job.stderr).toContain(traceID);
      for (const operation of ["job", "program.ts"]) {
        const found = await jaeger.ask(`traces?service=rankwire-coordinator&operation=${operation}`);
        expect(found).toMatchObject([{ traceID }]);
      }
      expect(new Set(spans.map(({ processID }) => processes[processID].serviceName))).toEqual(
        new Set(["rankwire-coordinator", "rankwire-rank", "rankwire-window"]),
      );
      const pathOf = (span) => {
        const parent = spans.find(({ spanID }) => spanID === span.references[0]?.spanID);
        return parent ? `${pathOf(parent)} > ${span.operationName}` : span.operationName;
      };
      expect(spans.map(pathOf).filter((path) => !/^program\.ts($| > job($| > ))/.test(path))).toEqual([]);
      expect(spans.map(pathOf)).toEqual(
        expect.arrayContaining([
          "program.ts > job > rank 0 > allreduce > waiting for rank 1",
          "program.ts > job > rank 1 > fence > fence: waiting for all ranks",
          "program.ts > job > job finished",
        ]),
      );
    } finally {
      await jaeger.stop();
    }
  });
});
