import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { seededRandom } from "../lib/random";
import { replay } from "../simulator/replay/replay";
import { slowTest } from "./support/depth";
import { program, runJob, scratchFolder } from "./support/launch";
import { describeWith } from "./support/programs";
import { COSTS, randomTrace, simgridSeconds, smpirun, writeTrace } from "./support/simgrid";

/** Every call that SimGrid can trace. */
const EVERY_CALL = `
  #include <mpi.h>
  static int a[999], b[999];
  int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm w = MPI_COMM_WORLD; MPI_Datatype t = MPI_INT; MPI_Request q[2]; MPI_Status s[2];
    int r, found; MPI_Comm_rank(w, &r);
    int next = (r + 1) % 3, last = (r + 2) % 3, counts[] = {1, 2, 3}, at[] = {0, 9, 18}, own[] = {r + 1, r + 1, r + 1};
    MPI_Irecv(b, 9, t, MPI_ANY_SOURCE, MPI_ANY_TAG, w, q); MPI_Ssend(a, 9, t, next, 3, w); MPI_Wait(q, s);
    MPI_Irecv(b, 9, MPI_UINT64_T, last, 3, w, q); MPI_Issend(a, 9, MPI_UINT64_T, next, 3, w, q + 1); MPI_Waitall(2, q, s);
    MPI_Irecv(b, 9, t, last, 3, w, q); MPI_Isend(a, 9, t, next, 3, w, q + 1);
    MPI_Waitany(2, q, &found, s); MPI_Waitany(2, q, &found, s);
    MPI_Isend(a, 9, t, next, 4, w, q); MPI_Recv(b, 9, t, last, 4, w, s); MPI_Test(q, &found, s); MPI_Wait(q, s);
    MPI_Send(a, 1, t, MPI_PROC_NULL, 0, w); MPI_Sendrecv(a, 5, t, next, 1, b, 6, t, last, 1, w, s);
    MPI_Barrier(w); MPI_Bcast(a, 7, t, 1, w); MPI_Reduce(a, b, 8, t, MPI_SUM, 2, w); MPI_Allreduce(a, b, 9, t, MPI_SUM, w);
    MPI_Scan(a, b, 9, t, MPI_SUM, w); MPI_Exscan(a, b, 9, t, MPI_SUM, w);
    for (int n = 0; n < 5; n += 4) {
      MPI_Gather(a, n, t, b, n, t, 1, w); MPI_Scatter(a, n, t, b, n, t, 1, w);
      MPI_Allgather(a, n, t, b, n, t, w); MPI_Alltoall(a, n, t, b, n, t, w);
    }
    MPI_Gatherv(a, r + 1, t, b, counts, at, t, 1, w); MPI_Scatterv(a, counts, at, t, b, r + 1, t, 1, w);
    MPI_Allgatherv(a, r + 1, t, b, counts, at, t, w); MPI_Alltoallv(a, counts, at, t, b, own, at, t, w);
    MPI_Reduce_scatter(a, b, counts, t, MPI_SUM, w);
    return MPI_Finalize();
  }`;

async function expectAgreement(folder, size, list, costs) {
  const { seconds } = await replay([list], { platform: costs });
  expect(Math.abs(seconds / simgridSeconds(folder, size, list, costs) - 1)).toBeLessThan(0.02);
}

describeWith(
  "SimGrid",
  ["smpirun", "-version"],
  "apt-get install libsimgrid-dev",
)("beside SimGrid", () => {
  describe.each([
    ["plain", {}],
    ["with costs", COSTS],
  ])("%s", (_name, costs) => {
    test.each([2, 5, 16])("a random trace of %i ranks agrees within 2%", async (size) => {
      const folder = scratchFolder();
      await expectAgreement(
        folder,
        size,
        writeTrace(folder, randomTrace(size, 20, seededRandom(size))),
        costs,
      );
    });

    test("tests, sleeps and sendRecv agree within 2%", async () => {
      const folder = scratchFolder();
      const tests = [
        "irecv 1 0 8",
        ...Array(2).fill("test 1 0 0"),
        "compute 1e5",
        "test 1 0 0",
        "sendRecv 900 1 900 1 0 0",
      ];
      const list = writeTrace(folder, [
        tests,
        ["sleep 0.0002", "compute 1e5", "send 0 0 8", "sendRecv 900 0 900 0 0 0"],
      ]);
      await expectAgreement(folder, 2, list, costs);
    });
  });

  test("every type number has SimGrid's size", async () => {
    const folder = scratchFolder();
    const random = seededRandom(1);
    // Unequal counts keep two wrong sizes from cancelling out.
    const messages = Array.from(
      { length: 60 },
      (_, type) => `${type} ${1e6 + Math.floor(random() * 1e6)} ${type}`,
    );
    const list = writeTrace(folder, [
      messages.map((message) => `send 1 ${message}`),
      messages.map((message) => `recv 0 ${message}`),
    ]);
    // One byte more for any type would add 0.8 ms.
    expect(Math.abs((await replay([list])).seconds - simgridSeconds(folder, 2, list))).toBeLessThan(4e-4);
  });

  test("every line of a trace that SimGrid wrote is replayed", async () => {
    const folder = scratchFolder({ "calls.c": EVERY_CALL });
    execFileSync("smpicc", ["calls.c", "-o", "calls"], { cwd: folder });
    smpirun(folder, 3, [
      "-trace-ti",
      "--cfg=tracing/filename:list",
      "--cfg=smpi/simulate-computation:no",
      "./calls",
    ]);
    const files = readFileSync(join(folder, "list"), "utf8").trim().split("\n");
    const lines = files.flatMap((file) => readFileSync(join(folder, file), "utf8").trim().split("\n"));
    expect(lines.length).toBeGreaterThan(100);
    expect((await replay([join(folder, "list")])).actions).toBe(lines.length);
  });

  slowTest("both replay a trace that a real job recorded", async () => {
    const folder = scratchFolder();
    const body = `
      const [next, last] = [(world.rank + 1) % 3, (world.rank + 2) % 3];
      const early = world.recv({ tag: 7 });
      await world.send(new Uint8Array(100_000), { dest: next, tag: 7 });
      await early;
      await world.sendrecv(new Float64Array(50), { dest: next, source: last });
      await world.allreduce(new Float64Array(10), "sum");
      await world.bcast(new Int32Array(3), { root: 1 });
      await world.alltoall([1, "two", [3]]);
      await (await world.split({ color: world.rank % 2 })).barrier();
      for (const end = Date.now() + 200; Date.now() < end; );`;
    expect(await runJob(3, program(body), { flags: ["--record", folder] })).toMatchObject({
      code: 0,
      stderr: "",
    });
    const lines = readFileSync(join(folder, "rank-1.txt"), "utf8").split("\n");
    expect(
      lines
        .filter((line) => / (7 100000|0 400|80 0|12 1)$/.test(line))
        .map((line) => line.replace(" i", " ")),
    ).toEqual([
      "1 recv 0 7 100000",
      "1 send 2 7 100000",
      "1 recv 0 0 400",
      "1 send 2 0 400",
      "1 allreduce 80 0",
      "1 bcast 12 1",
    ]);
    expect((await replay([join(folder, "trace.txt")])).seconds).toBeGreaterThan(0.19);
    await expectAgreement(folder, 3, join(folder, "trace.txt"), {});
  });
});
