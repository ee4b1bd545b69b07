// One release whose program is a Python client, in an image that has nothing of ours.
import { Release } from "./cluster";

const job = new Release("client");
const image = process.env.RANKWIRE_TEST_PYTHON_IMAGE ?? "rankwire-python:test";

function python(body: string, ...args: string[]) {
  const head = "from rankwire import MPI; world = MPI.COMM_WORLD; rank = world.rank";
  return { image, command: ["python3", "-c", head + body], args };
}

test("the Job completes when its clients have, and each ran once", async () => {
  const awkward = `$(RANKWIRE_TOKEN) {{ .Values }} "a" 数据`;
  const client = python(
    `
import sys, numpy
values = numpy.full(1_000_000, rank + 1.0)
world.Allreduce(MPI.IN_PLACE, values)
print(rank, values.sum(), sys.argv[1])`,
    awkward,
  );
  await job.apply({ ranks: 2, client });

  expect(await job.outcome()).toBe("Complete");
  expect((await job.output()).trimEnd().split("\n").sort()).toEqual(
    [0, 1].map((rank) => `${rank} 3000000.0 ${awkward}`),
  );
});

test("a client's exception fails the Job, with its traceback as the cause", async () => {
  const client = python(`
if rank == 1:
    raise KeyError("no such column")
world.Barrier()`);
  await job.apply({ ranks: 2, client });

  expect(await job.outcome()).toBe("Failed");
  expect(await job.logs("coordinator")).toMatch(/rank 1 failed\s+Traceback[^]*KeyError: 'no such column'/);
});

test("a client that is killed starts again with all the others", async () => {
  const client = python(`
import os
attempt = os.environ["RANKWIRE_ATTEMPT"]
if attempt == "0" and rank == 1:
    os.kill(os.getpid(), 9)
print("attempt", attempt, "gave", world.allreduce(1))`);
  await job.apply({ ranks: 2, client, restarts: 1 });

  expect(await job.outcome()).toBe("Complete");
  expect((await job.logs()).match(/^attempt .*/gm)).toEqual(Array(2).fill("attempt 1 gave 2"));
});
