import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PYTHON, startExec, startPythonClients } from "../support/client-jobs";
import { freePorts, TOKEN } from "../support/clients";
import { withCollector } from "../support/collector";
import { byDepth, inFullRun, slowTest } from "../support/depth";
import { ROOT, scratchFolder, startProcess, startRankwire } from "../support/launch";
import { describeWith } from "../support/programs";
import { tlsIdentity } from "../support/tls";

const describePython = describeWith(
  "Python with grpcio, NumPy and mpi4py",
  [PYTHON, "-c", "import grpc, google.protobuf, mpi4py, numpy"],
  "apt install python3-grpcio python3-protobuf python3-numpy python3-mpi4py openmpi-bin",
);

const PROGRAMS = ["messages.py", "collectives.py", "windows.py"];
const PYTHONPATH = join(ROOT, "clients", "python");

async function outputOf(running) {
  const { code, stdout, stderr } = await running.finished;
  if (code !== 0) throw new Error(`It exited with ${code}:\n${stderr}`);
  return stdout;
}

async function underMpirun(size: number, name: string) {
  // Open MPI 4.1's default windows crash in a compare-and-swap, and these need a single thread.
  const local =
    "--mca btl self,vader --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 --mca osc pt2pt";
  const env = { MPI4PY_RC_THREAD_LEVEL: "single" };
  const flags = `-n ${size} --allow-run-as-root --oversubscribe ${local}`.split(" ");
  const output = await outputOf(startProcess("mpirun", [...flags, PYTHON, join(__dirname, name)], { env }));
  expect(output).toContain(`\n${size - 1} `);
  return output;
}

const underExec = (size: number, name: string, python = PYTHON) =>
  outputOf(startExec(size, [python, join(__dirname, name)]));

describePython("the Python package", () => {
  const cases = byDepth({
    quick: [["collectives.py", 2]],
    full: PROGRAMS.flatMap((name) => [2, 3].map((size) => [name, size])),
  });
  test.each(cases)("%s prints on %d ranks what it prints under mpirun", async (name, size) => {
    expect(await underExec(size, name)).toBe(await underMpirun(size, name));
  });

  // Here large arrays go through the stream, and not through a file in memory.
  slowTest("it prints the same on ranks that `serve` keeps, over mutual TLS", async () => {
    const { tlsCert, tlsKey } = tlsIdentity(scratchFolder(), "job");
    const env = {
      ...{ RANKWIRE_TLS_CERT: tlsCert, RANKWIRE_TLS_KEY: tlsKey, RANKWIRE_TLS_CA: tlsCert },
      ...{
        RANKWIRE_TLS_SERVER_NAME: "rankwire",
        RANKWIRE_MUTUAL_TLS: "1",
        RANKWIRE_TOKEN: TOKEN,
        PYTHONPATH,
      },
    };
    const port = await freePorts(2);
    const world = startRankwire(["serve", "-n", "2", "--port", String(port)], { env });
    await world.waitFor(/The world is ready/);
    for (const name of PROGRAMS) {
      const clients = [port, port + 1].map((own) =>
        startProcess(PYTHON, [join(__dirname, name)], {
          env: { ...env, RANKWIRE_ADDRESS: `127.0.0.1:${own}` },
        }),
      );
      expect((await Promise.all(clients.map(outputOf))).join("")).toBe(await underMpirun(2, name));
    }
    world.child.kill("SIGTERM");
    await world.finished;
  });

  test("a process that has lost its rank leaves the report to the job that started it, if one did", async () => {
    const source = "from rankwire import MPI; raise MPI.Exception('MPI_ERR_PROC_FAILED: lost the rank')";
    const end = (env) => startProcess(PYTHON, ["-c", source], { env: { PYTHONPATH, ...env } }).finished;
    expect(await end({ RANKWIRE_RANK: "0" })).toMatchObject({ code: 1, stderr: "" });
    expect(await end({})).toMatchObject({ code: 1, stderr: expect.stringMatching(/^Traceback/) });
  });

  slowTest("an uncaught exception ends the job with its traceback, once", async () => {
    const { code, stderr } = await startPythonClients(
      2,
      `
if rank == 1:
    raise KeyError("no such column")
world.Barrier()`,
    ).finished;
    expect([code, stderr.match(/Traceback/g)]).toEqual([1, ["Traceback"]]);
    expect(stderr).toMatch(/rank 1 .*\nTraceback[^]*client\.py", line 3[^]*KeyError: 'no such column'/);
  });

  slowTest.each([
    ["world.Abort(7)", 7, /rank 1 .*abort/],
    ["raise SystemExit(3)", 3, /client\.py` exited with code 3/],
    ["raise SystemExit(0)", 1, /rank 1 exited while rank 0 waits for it/],
    [
      "world.recv(source=0)",
      1,
      /deadlock[^]*rank 0: barrier.*client\.py:5[^]*rank 1: recv\(source 0.*client\.py:4/,
    ],
    ["world.bcast(1)", 1, /MPI_ERR_NOT_SAME|different collectives/],
  ])("%s on one rank ends the job", async (statement, exitCode, cause) => {
    const { code, stderr } = await startPythonClients(
      2,
      `world.Barrier()
if rank == 1:
    ${statement}
world.Barrier()`,
    ).finished;
    expect([code, stderr]).toEqual([exitCode, expect.stringMatching(cause)]);
  });

  slowTest("a rank that computes, or has a thread at work, is not deadlocked", async () => {
    const job = startPythonClients(
      2,
      `
import threading, time
request = world.irecv(source=1 - rank)
if rank == 0:
    time.sleep(4)
    threading.Timer(4, world.send, ["late", 1]).start()
    print(request.wait())
else:
    world.send(request.wait(), 0)`,
    );
    expect(await outputOf(job)).toBe("late\n");
  });

  slowTest("a rank that exits is named although the one that waits has another thread", async () => {
    const { code, stderr } = await startPythonClients(
      2,
      `
import threading, time
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
if rank == 0:
    world.recv(source=1)`,
    ).finished;
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/rank 1 exited while rank 0 waits[^]*client\.py:5/),
    ]);
  });

  slowTest(
    "a receive from a rank that has exited does no harm while the program waits for another",
    async () => {
      const job = startPythonClients(
        3,
        `
import time
if rank == 0:
    unneeded = world.irecv(source=1)
    print(world.recv(source=2))
    unneeded.Cancel()
    unneeded.Wait()
elif rank == 2:
    time.sleep(5)
    world.send("late", 0)`,
      );
      expect(await outputOf(job)).toBe("late\n");
    },
  );

  slowTest("it works without NumPy, and says what it lacks and what is wrong", async () => {
    const job = startPythonClients(
      1,
      `
import array, sys
sys.modules["numpy"] = None
values = array.array("d", [1, 2])
world.Allreduce(MPI.IN_PLACE, values)
print(values.tolist(), hasattr(MPI, "File"))
for call in [
    lambda: MPI.File,
    lambda: world.Create_cart([1]),
    lambda: MPI.Win.Allocate_shared(8),
    lambda: MPI.DOUBLE.Create_vector(1, 1, 1),
    lambda: world.Send([1, 2], 0),
    lambda: world.Send([values, 3, MPI.DOUBLE], 0),
    lambda: world.Send(memoryview(bytes(4))[::2], 0),
    lambda: world.Recv(b"text"),
    lambda: world.Allreduce(MPI.IN_PLACE, values, MPI.BAND),
    lambda: MPI.COMM_NULL.Barrier(),
]:
    try:
        call()
    except Exception as error:
        print(type(error).__name__, error)`,
    );
    const expected = [
      /^\[1.0, 2.0\] False$/,
      /^AttributeError Rankwire has no MPI\.File/,
      /^AttributeError Rankwire has no MPI\.Comm\.Create_cart/,
      /^AttributeError Rankwire has no MPI\.Win\.Allocate_shared/,
      /^AttributeError Rankwire has no MPI\.Datatype\.Create_vector/,
      /^TypeError int is no buffer: for objects, use the lower-case method/,
      /MPI_ERR_COUNT: 3 elements from 0 do not lie within a buffer of 2 MPI_DOUBLE/,
      /^ValueError the buffer is not contiguous/,
      /^BufferError the buffer is read-only/,
      /MPI_ERR_OP/,
      /MPI_ERR_COMM/,
    ];
    expect((await outputOf(job)).trimEnd().split("\n")).toEqual(
      expected.map((line) => expect.stringMatching(line)),
    );
  });

  slowTest("a destructor that frees unless MPI has finalized is silent at the exit", async () => {
    const { code, stderr } = await startPythonClients(
      1,
      `
class Solver:
    def __init__(self):
        self.comm = world.Dup()
    def __del__(self, is_finalized=MPI.Is_finalized):
        if not is_finalized():
            self.comm.Free()
solver = Solver()`,
    ).finished;
    expect([code, stderr]).toEqual([0, ""]);
  });

  slowTest("without a rank, it says how to start the program", async () => {
    const args = ["-c", "from rankwire import MPI; MPI.COMM_WORLD.rank"];
    const { stderr } = await startProcess(PYTHON, args, { env: { PYTHONPATH } }).finished;
    expect(stderr).toMatch(/RANKWIRE_ADDRESS is not set.*--exec/);
  });

  const manual = readFileSync(join(ROOT, "docs/python.md"), "utf8");
  const blockWith = (word) =>
    manual.split(/^```\w*$/m).find((block, index) => index % 2 === 1 && block.includes(word));

  slowTest("the manual's first program prints what it says", async () => {
    const cwd = scratchFolder({ "pi.py": blockWith("from rankwire import MPI") });
    expect(await outputOf(startExec(4, [PYTHON, "pi.py"], { cwd }))).toBe("4 ranks: 3.141593\n");
  });

  slowTest("the manual's job of Python and TypeScript ranks shares arrays", async () => {
    const port = await freePorts(3);
    const script = blockWith("rankwire serve")
      .replace("rankwire serve", `node dist/cli/main.js serve --port ${port}`)
      .replace("7001 7002", `${port + 1} ${port + 2}`)
      .replace("python3", PYTHON);
    // The example's tones are at these frequencies.
    expect(await outputOf(startProcess("bash", ["-c", script]))).toContain(
      "strongest frequencies: 50, 100 Hz",
    );
  });
});

inFullRun(() => {
  const newest = process.env.RANKWIRE_TEST_NEWEST_PYTHON ?? "python3";
  describeWith(
    "a Python with grpcio, protobuf, NumPy and OpenTelemetry's SDK",
    [newest, "-c", "import grpc, google.protobuf, numpy, opentelemetry.sdk"],
    "name it in RANKWIRE_TEST_NEWEST_PYTHON",
  )("the newest Python", () => {
    test.each(PROGRAMS)("%s prints what it prints under mpirun", async (name) => {
      expect(await underExec(2, name, newest)).toBe(await underMpirun(2, name));
    });

    test("a span of the program is the parent of its calls", () =>
      withCollector(async ({ env, spans }) => {
        const job = startPythonClients(
          1,
          `
from opentelemetry.sdk.trace import TracerProvider
with TracerProvider().get_tracer("test").start_as_current_span("step") as span:
    world.Barrier()
    print(f"{span.context.trace_id:032x} {span.context.span_id:016x}")`,
          { python: newest, env },
        );
        const [traceId, parentSpanId] = (await outputOf(job)).trim().split(" ");
        expect(spans()).toContainEqual(
          expect.objectContaining({ name: expect.stringMatching(/barrier/i), traceId, parentSpanId }),
        );
      }));
  });
});
