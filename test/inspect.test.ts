import { createServer } from "node:net";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { program, ROOT, runJob, startJob, startProcess } from "./support/launch";

const DEBUGGER = join(ROOT, "test", "support", "debugger.mjs");

slowTest.each([
  ["process", "1"],
  ["thread", "2"],
])(
  "a %s stops at the start and at a breakpoint, past its lease, and the job goes on",
  async (_, perProcess) => {
    const source = `// The first line.\n${program(`
    if (world.rank === 1) {
      debugger;
    }
    console.log(await world.allreduce(1, "sum"), process.argv[2]);`)}`;
    const flags = ["--inspect-port", "0", "--inspect-brk=1", "--ranks-per-process", perProcess];
    const job = startJob(2, source, { flags, args: ["--inspect"], env: { RANKWIRE_LEASE_SECONDS: "4" } });
    const [[, url]] = await job.waitFor(/rank 1 waits for a debugger at (ws:\/\/127\.0\.0\.1:\S+)/);
    const session = startProcess(process.execPath, ["--experimental-websocket", DEBUGGER, url, "0", "5000"]);
    expect((await session.finished).stdout).toBe("program.ts:1\nprogram.ts:4\n");
    const { code, stdout, stderr } = await job.finished;
    expect({ code, stdout }).toEqual({ code: 0, stdout: "2 --inspect\n".repeat(2) });
    expect(stderr).not.toContain("rank 0");
  },
);

test("a bare --inspect opens a port for every rank, and leaves the program alone", async () => {
  const { code, stderr } = await runJob(2, program(""), { flags: ["--inspect-port", "0", "--inspect"] });
  const ports = [...stderr.matchAll(/listens for a debugger at ws:\/\/127\.0\.0\.1:(\d+)/g)];
  expect([code, new Set(ports.map(([, port]) => port)).size]).toEqual([0, 2]);
});

test("a port that is taken, and a rank that the job lacks, are named", async () => {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  const taken = await runJob(2, program(""), { flags: ["--inspect=1", "--inspect-port", String(port - 1)] });
  server.close();
  expect(taken).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`rank 1 cannot listen for a debugger on port ${port}`),
  });
  expect(await runJob(2, "", { flags: ["--inspect=0,2"] })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--inspect takes ranks from 0 to 1"),
  });
});
