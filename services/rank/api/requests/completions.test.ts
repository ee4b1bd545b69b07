import { getEventListeners } from "node:events";
import { runWorld, TINY } from "../../../../test/support/world";
import { channelOf } from "../communicators/state";

const nextTurn = () => new Promise((resolve) => setImmediate(resolve));
const alone = (program, options = {}) => runWorld({ size: 1, ...options }, program);

test.each([
  ["test", async (world, request) => (await world.test(request)).value],
  ["testany", async (world, request) => (await world.testany([undefined, request])).value?.value],
  ["testall", async (world, request) => (await world.testall([request, null])).value?.[0]],
  ["testsome", async (world, request) => (await world.testsome([request]))[0]?.value],
  [
    "test of a derived promise",
    async (world, request) => (await world.test((request.derived ??= request.then((x) => x)))).value,
  ],
])("a loop on %s does not starve the transfer that it waits for", async (_, poll) => {
  const [, got] = await runWorld({ size: 2, settings: TINY }, async (world) => {
    if (world.rank === 0) return world.send(new Uint8Array(500).fill(3), { dest: 1 });
    const request = world.recv();
    for (;;) {
      const received = await poll(world, request);
      if (received) return received.data;
    }
  });
  expect(got).toEqual(new Uint8Array(500).fill(3));
});

test("misses count up for the back-off, tests apart from probes, and a hit resets them", async () => {
  await alone(async (world) => {
    const backOff = jest.spyOn(channelOf(world).endpoint.clock, "backOff");
    const request = world.recv({ tag: 1 });
    await world.test(request);
    await world.testany([request]);
    await world.iprobe();
    await world.test(world.send(0, { dest: null }));
    await world.testall([request]);
    expect(backOff.mock.calls).toEqual([
      [1, "test"],
      [2, "test"],
      [1, "iprobe"],
      [1, "test"],
    ]);
    await world.send(0, { dest: 0, tag: 1 });
  });
});

test("waitany and waitsome give requests as they finish, and skip cleared entries", async () => {
  await alone(async (world) => {
    const requests = [0, 1, 2].map((tag) => world.recv({ tag }));
    const first = world.waitany(requests);
    await world.send("c", { dest: 0, tag: 2 });
    expect(await first).toEqual({ index: 2, value: { data: "c", source: 0, tag: 2 } });
    requests[2] = undefined;
    await Promise.all([world.send("b", { dest: 0, tag: 1 }), world.send("a", { dest: 0, tag: 0 })]);
    expect((await world.waitsome(requests)).map(({ index, value }) => [index, value.data])).toEqual([
      [0, "a"],
      [1, "b"],
    ]);
    expect(await world.waitany([undefined, null])).toBeUndefined();
    expect(await world.testany([])).toEqual({ done: true, value: undefined });
  });
});

describe("signals", () => {
  test("an aborted receive, probe or wait rejects with the reason, and the message stays", async () => {
    await alone(async (world) => {
      const controller = new AbortController();
      const { signal } = controller;
      const calls = [world.recv({ signal }), world.probe({ signal }), world.mprobe({ signal })];
      calls.push(world.waitany([new Promise(() => undefined)], { signal }));
      controller.abort("enough");
      calls.push(world.recv({ signal }), world.send("never", { dest: 0, signal }));
      for (const call of calls) await expect(call).rejects.toBe("enough");
      expect(getEventListeners(signal, "abort")).toEqual([]);
      expect((await world.sendrecv("kept", { dest: 0, source: 0 })).data).toBe("kept");
    });
  });

  test("a send that the receiver has not heard of is withdrawn", async () => {
    const [, got] = await runWorld({ size: 2, settings: { receiveBudgetBytes: 0 } }, async (world) => {
      if (world.rank === 1) return (await world.recv()).data;
      const controller = new AbortController();
      const withdrawn = world.ssend("withdrawn", { dest: 1, signal: controller.signal });
      controller.abort("no");
      await expect(withdrawn).rejects.toBe("no");
      return world.ssend("sent", { dest: 1 });
    });
    expect(got).toBe("sent");
  });

  test.each([
    ["a send whose RTS has left", (comm, signal) => comm.ssend(1, { dest: 1, tag: 5, signal })],
    ["a collective", (comm, signal) => comm.dup({ signal })],
  ])("aborting %s revokes the communicator on every rank, and no other", async (_, call) => {
    await runWorld({ size: 3 }, async (world) => {
      const comm = await world.dup();
      await world.dup();
      const revoked = { code: "MPI_ERR_REVOKED", message: expect.stringContaining("rank 0 aborted") };
      if (world.rank === 0)
        await expect(call(comm, AbortSignal.timeout(1))).rejects.toMatchObject({ name: "TimeoutError" });
      else await expect(comm.recv({ tag: 6 })).rejects.toMatchObject(revoked);
      await expect(comm.send(1, { dest: 0 })).rejects.toMatchObject(revoked);
      expect((await world.dup()).size).toBe(3);
    });
  });
});

describe("failures that are not awaited", () => {
  const failLate = (world) => {
    void world.send(new Int8Array(2), { dest: 0 });
    return world.recv({ into: new Int8Array(1) });
  };

  test("one that is looked at later is no error of the job's", async () => {
    await alone(async (world) => {
      const request = failLate(world);
      await nextTurn();
      await expect(request).rejects.toMatchObject({ code: "MPI_ERR_TRUNCATE" });
    });
  });

  test.each([
    ["MPI_ERR_RANK", (world) => void world.send(1, { dest: 7 })],
    ["MPI_ERR_TRUNCATE", (world) => void failLate(world)],
  ])("one that nobody looks at fails the job at finalize with %s", async (code, program) => {
    await expect(alone(program)).rejects.toMatchObject({ code });
  });

  test("the stack of a late failure shows the function that awaited it", async () => {
    async function usersFunction(world) {
      await failLate(world);
    }
    await expect(alone(usersFunction)).rejects.toMatchObject({
      stack: expect.stringContaining("usersFunction"),
    });
  });
});
