import { datatype } from "../../datatypes";
import { runWorld, TINY } from "../../../../test/support/world";
import { channelOf } from "../communicators/state";

const range = (length) => [...Array(length).keys()];

test("each start of every persistent collective equals the plain call on the data of that moment", async () => {
  await runWorld({ size: 3, settings: TINY }, async (world) => {
    const ring = await world.createCart({ dims: [3], periodic: [true] });
    const data = new Int32Array(6);
    const thirds = range(3).map((rank) => data.subarray(2 * rank, 2 * rank + 2));
    const column = datatype.vector({ count: 2, stride: 3 });
    const root = { root: 1 };
    const calls = Object.entries({
      barrier: [],
      bcast: [data, root],
      reduce: [data, "max", root],
      allreduce: [column.over(data), "sum"],
      scan: [data, "sum"],
      exscan: [data, (left, right) => Int32Array.of(left[0], ...right.slice(1))],
      reduceScatter: [data, "sum", { counts: [1, 0, 5] }],
      gather: [{ data }, root],
      allgather: [data],
      scatter: [thirds, root],
      alltoall: [thirds],
      gatherv: [data, root],
      allgatherv: [data, { count: 6 }],
      scatterv: [data, { ...root, counts: Uint8Array.of(3, 2, 1) }],
      alltoallv: [data, { counts: [1, 2, 3] }],
      alltoallw: [range(3).map((offset) => column.over(data, { offset }))],
      neighborAllgather: [data],
      neighborAlltoall: [thirds.slice(1)],
      neighborAllgatherv: [data],
      neighborAlltoallv: [data, { counts: [4, 2] }],
    });
    const requests = await Promise.all(calls.map(([name, args]) => ring[`${name}Init`](...args)));
    for (const round of range(3)) {
      data.set(range(6).map((index) => 100 * round + 10 * world.rank + index));
      const expected = await Promise.all(calls.map(([name, args]) => ring[name](...args)));
      // MPI lets each rank start them in an order of its own.
      const turned = (list) => [...list.slice(7 * world.rank), ...list.slice(0, 7 * world.rank)];
      expect(await world.startAll(turned(requests))).toEqual(turned(expected));
    }
  });
});

test("the algorithm, the counts and the scratch memory are those of the first time", async () => {
  const algorithms = new Set();
  const onFrame = (_from, _to, { signature }) =>
    signature?.kind === "allreduce" && algorithms.add(signature.algorithm);
  const allocations = jest.spyOn(Buffer, "allocUnsafeSlow");
  const length = 12_347;
  // A block that was sent eagerly could arrive early, and be held in memory of the same size.
  const settings = { scratchBytes: 0, eagerBytes: 1024, bufferedBytes: 1024 };
  await runWorld({ size: 2, onFrame, settings }, async (world) => {
    const data = new Float64Array(2 * length).fill(world.rank);
    const counts = [length, length];
    world.setAlgorithms({ use: ["allreduce=ring"] });
    using sum = await world.allreduceInit(1, "sum");
    using swap = await world.alltoallvInit(data, { counts, into: data });
    world.setAlgorithms({ use: ["allreduce=tree"] });
    counts.fill(0);
    for (let round = 0; round < 3; round++)
      expect(await world.startAll([sum, swap])).toMatchObject([2, { counts: [length, length] }]);
    expect([data[0], data.at(-1)]).toEqual([0, 1]);
  });
  expect([...algorithms]).toEqual(["ring"]);
  // In place, each rank copies the block that it sends.
  expect(allocations.mock.calls.filter(([bytes]) => bytes === 8 * length)).toHaveLength(2);
  allocations.mockRestore();
});

test("misuse is refused at the Init or at the start", async () => {
  await runWorld({ size: 2 }, async (world) => {
    await expect(world.allreduceInit(1, "plus")).rejects.toThrow(/^MPI_ERR_OP/);
    await expect(world.bcastInit(1, { root: 2 })).rejects.toThrow(/^MPI_ERR_ROOT/);
    await expect(world.barrierInit({ rot: 0 })).rejects.toThrow(/^MPI_ERR_ARG/);
    await expect(world.allreduceInit(1, "sum", { count: 1 })).rejects.toThrow(
      "allreduceInit has no option `count`",
    );
    const barrier = await world.barrierInit();
    const active = barrier.start();
    await expect(barrier.start()).rejects.toThrow(/^MPI_ERR_REQUEST/);
    barrier.free();
    await active;
    await expect(barrier.start()).rejects.toThrow(/^MPI_ERR_COMM: world.barrierInit0 has been freed/);
    const unlike = await world.allreduceInit(new Int8Array(1 + world.rank), "sum");
    await expect(unlike.start()).rejects.toThrow(/^MPI_ERR_NOT_SAME/);
    await world.barrier();
  });
});

test("a request is revoked and freed with its communicator", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const held = channelOf(world).endpoint.channels.size;
    const team = await world.dup();
    const barrier = await team.barrierInit();
    const waiting = world.rank === 0 ? barrier.start() : undefined;
    await world.barrier();
    if (world.rank === 1) team.revoke();
    await expect(waiting ?? barrier.start()).rejects.toThrow(/^MPI_ERR_REVOKED/);
    team.free();
    expect(channelOf(world).endpoint.channels.size).toBe(held);
  });
});

test("each start of a persistent buffered send copies the data and completes at once", async () => {
  await runWorld({ size: 2, settings: TINY }, async (world) => {
    const data = new Int32Array(100);
    const request = world.bsendInit(data, { dest: 1 });
    for (let value = 1; world.rank === 0 && value <= 2; value++) {
      data.fill(value);
      await request.start();
    }
    data.fill(0);
    await world.barrier();
    for (let value = 1; world.rank === 1 && value <= 2; value++)
      expect((await world.recv()).data).toEqual(new Int32Array(100).fill(value));
  });
});
