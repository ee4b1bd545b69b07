import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { slowTest } from "../../../../test/support/depth";
import { runWorld } from "../../../../test/support/world";
import { channelOf } from "./state";

test("a name shows in errors, and in the default names of children", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const comm = await world.dup();
    expect([world.name, comm.name]).toEqual(["world", "world.dup0"]);
    comm.name = "solver";
    expect((await comm.split({ color: 7 })).name).toBe("solver.split0[7]");
    for (const name of ["", 5, "two\nlines", "x".repeat(129)])
      expect(() => (comm.name = name)).toThrow("MPI_ERR_ARG");
    comm.free();
    await expect(comm.dup()).rejects.toThrow("MPI_ERR_COMM: solver has been freed");
  });
});

test("the world and self cannot be freed, and disposal leaves them be", async () => {
  await runWorld({ size: 1 }, async (world) => {
    for (const comm of [world, world.self]) {
      expect(() => comm.free()).toThrow("MPI_ERR_COMM");
      comm[Symbol.dispose]();
      await comm.barrier();
    }
  });
});

test("disposal waits for no other rank, and pending calls still finish", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const comm = await world.dup();
    if (world.rank === 1) {
      await world.recv();
      await comm.send("late", { dest: 0 });
      return comm.createGroup(comm.group);
    }
    const pending = [comm.recv(), comm.createGroup(comm.group)];
    {
      await using disposed = comm;
      expect(disposed.size).toBe(2);
    }
    await expect(comm.barrier()).rejects.toThrow("has been freed");
    await world.send("disposed", { dest: 1 });
    expect(await Promise.all(pending)).toMatchObject([{ data: "late" }, { size: 2 }]);
  });
});

slowTest("thousands of communicators may be held at once, each with its own messages", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const comms = await Promise.all(Array.from({ length: 2500 }, () => world.dup()));
    if (world.rank === 0) return Promise.all(comms.map((comm, index) => comm.send(index, { dest: 1 })));
    const received = await Promise.all(comms.toReversed().map((comm) => comm.recv()));
    expect(received.map(({ data }) => data).reverse()).toEqual([...comms.keys()]);
  });
});

slowTest("a chain of thousands of freed communicators leaves nothing behind, and no long name", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  await runWorld({ size: 2 }, async (world) => {
    const freed = [];
    let comm = await world.dup();
    for (let round = 0; round < 2100; round++) {
      using parent = comm;
      comm = await (round % 2 ? parent.dup() : parent.createGroup(parent.group));
      await comm.allreduce(new Float64Array(4), "sum");
      freed.push(new WeakRef(channelOf(parent)), new WeakRef(channelOf(parent).mailbox));
    }
    await world.barrier();
    await new Promise((resolve) => setImmediate(resolve));
    collectGarbage();
    expect(freed.filter((reference) => reference.deref()).length).toBeLessThan(10);
    expect(channelOf(world).endpoint.mailboxes().size).toBe(2);
    expect(comm.name.length).toBeLessThanOrEqual(64);
    expect(await world.allgather(comm.name)).toEqual([comm.name, comm.name]);
  });
});

test("a rank at its limit is refused, its peers do not wait for it, and freeing makes room", async () => {
  await runWorld({ size: 2, settings: { maxCommunicators: 2 } }, async (world) => {
    const first = await world.dup();
    if (world.rank === 0) first.free();
    await expect(world.dup().then((comm) => comm.barrier().finally(() => comm.free()))).rejects.toThrow(
      /MPI_ERR_NO_MEM.*RANKWIRE_MAX_COMMUNICATORS/,
    );
    first.free();
    await (await world.dup()).barrier();
  });
});
