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
      expect(await runJob(2, program(body), { env: jaeger.env })).toMatchObject({ code: 0, stderr: "" });

      const names = ({ spans }) => spans.map(({ operationName }) => operationName);
      const isWhole = (trace) => names(trace).filter((name) => / waited|^job/.test(name)).length === 4;
      const traces = await eventually(async () => {
        const found = await jaeger.ask("traces?service=rankwire-rank");
        return found.some(isWhole) && found;
      }, "Jaeger has stored the trace");
      expect(traces).toHaveLength(1);
      const [{ spans, processes }] = traces;
      expect(new Set(spans.map(({ processID }) => processes[processID].serviceName))).toEqual(
        new Set(["rankwire-coordinator", "rankwire-rank", "rankwire-window"]),
      );
      const pathOf = (span) => {
        const parent = spans.find(({ spanID }) => spanID === span.references[0]?.spanID);
        return parent ? `${pathOf(parent)} > ${span.operationName}` : span.operationName;
      };
      expect(spans.map(pathOf).filter((path) => !/^job($| > )/.test(path))).toEqual([]);
      expect(spans.map(pathOf)).toEqual(
        expect.arrayContaining([
          "job > rank 0 > allreduce > waiting for rank 1",
          "job > rank 1 > fence > fence: waiting for all ranks",
          "job > job finished",
        ]),
      );
    } finally {
      await jaeger.stop();
    }
  });
});
