import { runWorld } from "../../../../test/support/world";

/** World ranks 4, 1 on one side, and 5, 3, 2, 0 on the other. */
async function twoAndFour(world) {
  const small = [1, 4].includes(world.rank);
  const local = await world.split({ color: Number(small), key: -world.rank });
  const leaderOptions = local.rank === 1 ? { peer: world, remoteLeader: small ? 3 : 1, tag: 7 } : {};
  return { small, local, inter: await local.createIntercomm({ localLeader: 1, ...leaderOptions }) };
}

const messageOf = (request) => request.then(String, (error) => error.message);

test("ranks, collectives, merge and split equal Open MPI 4.1.4's", async () => {
  const results = await runWorld({ size: 6 }, async (world) => {
    const { rank } = world;
    const { inter, small } = await twoAndFour(world);
    const multiples = Int32Array.from({ length: 8 }, (_, index) => index * (rank + 1));
    return [
      inter.rank,
      await inter.allgather(rank),
      await inter.allreduce(rank, "sum"),
      await inter.alltoall(Array.from({ length: inter.remoteSize }, (_, peer) => 10 * rank + peer)),
      [...(await inter.reduceScatter(multiples, "sum"))],
      (await inter.merge()).rank,
      (await inter.merge({ high: !small })).rank,
      await (await inter.split({ color: Number(rank === 3), key: rank }))?.allgather(rank),
    ];
  });
  expect(results).toEqual([
    [3, [4, 1], 5, [43, 13], [42, 49], 5, 5, [1, 4]],
    [1, [5, 3, 2, 0], 10, [51, 31, 21, 1], [56, 70, 84, 98], 1, 1, [0, 2, 5]],
    [2, [4, 1], 5, [42, 12], [28, 35], 4, 4, [1, 4]],
    [1, [4, 1], 5, [41, 11], [14, 21], 3, 3, undefined],
    [0, [5, 3, 2, 0], 10, [50, 30, 20, 0], [0, 14, 28, 42], 0, 0, [0, 2, 5]],
    [0, [4, 1], 5, [40, 10], [0, 7], 2, 2, [1, 4]],
  ]);
});

test("messages go to, and come from, ranks of the other group", async () => {
  await runWorld({ size: 6 }, async (world) => {
    const { inter: original, local, small } = await twoAndFour(world);
    const inter = await original.dup();
    const remote = small ? [5, 3, 2, 0] : [4, 1];
    expect(inter.remoteGroup.translateRanks([...remote.keys()], world.group)).toEqual(remote);
    expect(inter.group.compare(local.group)).toBe("ident");
    expect([inter.compare(original), inter.compare(local)]).toEqual(["congruent", "unequal"]);
    await expect(inter.send(0, { dest: remote.length })).rejects.toThrow("MPI_ERR_RANK");
    const sends = remote.map((_, dest) => inter.send(world.rank, { dest }));
    for (const { data, source } of await Promise.all(remote.map(() => inter.recv())))
      expect(data).toBe(remote[source]);
    await Promise.all(sends);
  });
});

test("merge puts the high group last, and create takes a subgroup of each side", async () => {
  const results = await runWorld({ size: 6 }, async (world) => {
    const { inter, small } = await twoAndFour(world);
    expect(await (await inter.merge({ high: small })).allgather(world.rank)).toEqual([5, 3, 2, 0, 4, 1]);
    expect(await inter.create(inter.group.incl(small ? [] : [0]))).toBeUndefined();
    return (await inter.create(inter.group.incl(small ? [1] : [3, 1])))?.allgather(world.rank);
  });
  expect(results).toEqual([[1], [0, 3], undefined, [1], undefined, undefined]);
});

test("two lone ranks join through self, many times at once", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const options = { peer: world, remoteLeader: 1 - world.rank };
    const inters = await Promise.all([0, 1, 2].map(() => world.self.createIntercomm(options)));
    expect(await Promise.all(inters.map((inter, index) => inter.allgather(index)))).toEqual([[0], [1], [2]]);
  });
});

test("scan, exscan and other misuse fail, and leave the intercommunicator usable", async () => {
  await runWorld({ size: 6 }, async (world) => {
    const { inter } = await twoAndFour(world);
    await expect(inter.scan(1, "sum")).rejects.toThrow("MPI_ERR_COMM");
    await expect(inter.exscan(1, "sum")).rejects.toThrow("MPI_ERR_COMM");
    await expect(inter.bcast(1, { root: inter.remoteSize })).rejects.toThrow("MPI_ERR_ROOT");
    await expect(inter.reduce(1, "add", { root: null })).rejects.toThrow("MPI_ERR_OP");
    await expect(inter.barrier({ algorithm: "tree" })).rejects.toThrow("MPI_ERR_ARG");
    await expect(inter.alltoall(Array(inter.size).fill(0))).rejects.toThrow("MPI_ERR_COUNT");
    await expect(inter.allgatherv(new Int8Array(2), { into: new Int8Array(3) })).rejects.toThrow("TRUNCATE");
    await expect(inter.create(inter.remoteGroup)).rejects.toThrow("MPI_ERR_GROUP");
    await expect(inter.create(inter.group.incl([inter.rank]))).rejects.toThrow("MPI_ERR_NOT_SAME");
    await expect(inter.merge({ high: world.rank === 2 })).rejects.toThrow(/NOT_SAME.*ranks 0 and 2/);
    await inter.barrier();
  });
});

test("a leader's bad argument reaches its whole group", async () => {
  await runWorld({ size: 4 }, async (world) => {
    const local = await world.split({ color: world.rank >> 1 });
    const remoteLeader = world.rank < 2 ? 2 : 0;
    const misuses = [
      [{ remoteLeader }, "COMM"],
      [{ peer: world, remoteLeader: 4 }, "RANK"],
      [{ peer: world, remoteLeader: 3 - remoteLeader }, "RANK"],
      [{ peer: world, remoteLeader, tag: -1 }, "TAG"],
      [{ peer: world, remoteLeader, localLeader: 2 }, "RANK"],
    ];
    for (const [options, code] of misuses)
      await expect(local.createIntercomm(options)).rejects.toThrow(`MPI_ERR_${code}`);
    await (await local.createIntercomm({ peer: world, remoteLeader })).barrier();
  });
});

test("groups that overlap are refused", async () => {
  await runWorld({ size: 3 }, async (world) => {
    const join = async (ranks, remoteLeader) => {
      const local = await world.createGroup(world.group.incl(ranks));
      if (local)
        await expect(local.createIntercomm({ peer: world, remoteLeader })).rejects.toThrow("overlap");
    };
    await Promise.all([join([0, 1], 2), join([2, 1], 0)]);
  });
});

test.each([0, 1])("when rank %i aborts createIntercomm, the other group is released", async (aborter) => {
  const messages = await runWorld({ size: 4 }, async (world) => {
    const peer = await world.dup();
    const local = await world.split({ color: world.rank >> 1 });
    await world.barrier();
    const signal = world.rank === aborter ? AbortSignal.abort(new Error("enough")) : undefined;
    return messageOf(local.createIntercomm({ peer, remoteLeader: world.rank < 2 ? 2 : 0, signal }));
  });
  for (const message of messages) expect(message).toContain("enough");
});
