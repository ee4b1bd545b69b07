import { runWorld, TINY } from "../../../../test/support/world";
import { channelOf } from "./state";

const worldRanksOf = (comm) => comm?.allgather(channelOf(comm).endpoint.rank);
const messageOf = (request) => request.then(String, (error) => error.message);

describe("split", () => {
  test("orders by key, then by rank, and leaves out a rank with no colour", async () => {
    const results = await runWorld({ size: 7, settings: TINY }, async (world) => {
      const color = world.rank === 3 ? undefined : world.rank % 2;
      return worldRanksOf(await world.split({ color, key: world.rank < 4 ? 0 : -world.rank }));
    });
    const [even, odd] = [
      [6, 4, 0, 2],
      [5, 1],
    ];
    expect(results).toEqual([even, odd, even, undefined, even, odd, even]);
  });

  test("by node", async () => {
    const results = await runWorld({ size: 5, nodes: ["a", "b", "a", "c", "b"] }, async (world) => {
      const reversed = await world.split({ color: 0, key: -world.rank });
      return (await worldRanksOf(await reversed.splitByNode())).join();
    });
    expect(results).toEqual(["2,0", "4,1", "2,0", "3", "4,1"]);
  });
});

describe("create", () => {
  test("makes one communicator for each of several disjoint groups", async () => {
    const groups = [[3, 0], [4, 1], [], [3, 0], [4, 1], [3, 0]];
    const results = await runWorld({ size: 6 }, async (world) =>
      worldRanksOf(await world.create(world.group.incl(groups[world.rank]))),
    );
    expect(results).toEqual([[3, 0], [4, 1], undefined, [3, 0], [4, 1], undefined]);
  });

  test.each([
    [[[0, 1], [1, 0], []]],
    [
      [
        [0, 1],
        [1, 2],
        [1, 2],
      ],
    ],
    [[[], [], [0]]],
  ])("refuses the groups %j on all ranks alike", async (groups) => {
    const messages = await runWorld({ size: 3 }, async (world) => {
      const message = await messageOf(world.create(world.group.incl(groups[world.rank])));
      await world.barrier();
      return message;
    });
    expect(messages[0]).toMatch(/^MPI_ERR_NOT_SAME: the ranks of world disagree on the group/);
    expect(new Set(messages).size).toBe(1);
  });
});

describe("createGroup", () => {
  test("needs only the members, and neither meets a wildcard receive nor counts as a collective", async () => {
    const results = await runWorld({ size: 5, settings: TINY }, async (world) => {
      const wildcard = world.recv();
      const group = world.group.incl([4, 1, 2]);
      const calls = world.rank !== 0;
      const ranks = calls ? await worldRanksOf(await world.createGroup(group)) : undefined;
      await world.barrier();
      await world.send("mine", { dest: world.rank });
      const { endpoint } = channelOf(world);
      return [ranks?.join(), (await wildcard).data, endpoint.mailboxes().size];
    });
    const [member, other] = [
      ["4,1,2", "mine", 2],
      [undefined, "mine", 1],
    ];
    expect(results).toEqual([other, member, member, other, member]);
  });

  test.each([1, 2, 3])("calls that overlap in time keep apart (seed %i)", async (seed) => {
    const groups = [[0, 1, 2, 3], [1, 0], [2, 1, 3], [0, 1, 2, 3], [3]];
    await runWorld({ size: 4, seed }, async (world) => {
      const own = groups.filter((ranks) => ranks.includes(world.rank));
      const made = await Promise.all(own.map((ranks) => world.createGroup(world.group.incl(ranks))));
      expect(await Promise.all(made.map(worldRanksOf))).toEqual(own);

      const tags = world.rank % 2 ? [1, 2] : [2, 1];
      const tagged = await Promise.all(tags.map((tag) => world.createGroup(world.group, { tag })));
      const heard = await Promise.all(tagged.map((comm, index) => comm.allgather(tags[index])));
      expect(heard).toEqual(tags.map((tag) => [tag, tag, tag, tag]));
    });
  });

  test("members that disagree all get MPI_ERR_NOT_SAME", async () => {
    const messages = await runWorld({ size: 3 }, (world) =>
      messageOf(world.createGroup(world.group.incl(world.rank === 2 ? [2, 0] : [0, 1, 2]))),
    );
    for (const message of messages) expect(message).toMatch(/^MPI_ERR_NOT_SAME.*rank 2/);
  });
});

test("self is this rank alone, and its children never mix with another rank's", async () => {
  await runWorld({ size: 3 }, async (world) => {
    const { self } = world;
    const copy = await self.dup();
    expect([self.rank, self.size, self.name, copy.self === self]).toEqual([0, 1, "self", true]);
    expect(self.group.translateRanks([0], world.group)).toEqual([world.rank]);
    expect((await self.sendrecv(world.rank, { dest: 0, source: 0 })).data).toBe(world.rank);
    expect(new Set(await world.allgather(channelOf(copy).id)).size).toBe(3);
  });
});

test("compare", async () => {
  await runWorld({ size: 3 }, async (world) => {
    const others = [world, await world.dup(), await world.split({ color: 0, key: -world.rank }), world.self];
    expect(others.map((other) => world.compare(other))).toEqual(["ident", "congruent", "similar", "unequal"]);
    expect(() => world.compare(world.group)).toThrow("MPI_ERR_COMM");
  });
});

const constructors = {
  dup: (world, options) => world.dup(options),
  split: (world, options) => world.split({ color: 0, ...options }),
  splitByNode: (world, options) => world.splitByNode(options),
  create: (world, options) => world.create(world.group, options),
  createGroup: (world, options) => world.createGroup(world.group, options),
  createCart: (world, options) => world.createCart({ dims: [3], ...options }),
  createDistGraph: (world, options) => world.createDistGraph({ edges: [], ...options }),
  createDistGraphAdjacent: (world, options) =>
    world.createDistGraphAdjacent({ sources: [], destinations: [], ...options }),
};

test.each(Object.keys(constructors))("aborting %s releases the ranks that wait in it", async (name) => {
  const messages = await runWorld({ size: 3 }, async (world) => {
    const comm = await world.dup();
    if (world.rank === 2) return messageOf(comm.recv());
    const controller = new AbortController();
    const request = constructors[name](comm, { signal: controller.signal });
    if (world.rank === 0) await world.send("waiting", { dest: 1 });
    else await world.recv().then(() => controller.abort(new Error("enough")));
    return messageOf(request);
  });
  const revoked = expect.stringMatching(`^MPI_ERR_REVOKED.*rank 1 aborted ${name}: enough`);
  expect(messages).toEqual([revoked, "enough", revoked]);
});

test("bad arguments give MPI's class, and leave the communicator usable", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const misuses = [
      [world.split({ color: -1 }), "ARG"],
      [world.split(1), "ARG"],
      [world.splitByNode({ key: 0.5 }), "ARG"],
      [world.create([0]), "GROUP"],
      [world.self.create(world.group), "GROUP"],
      [world.createGroup(world.group, { tag: -1 }), "TAG"],
      [world.createCart(), "DIMS"],
      [world.createCart({ dims: [3] }), "DIMS"],
      [world.createCart({ dims: [0, 2] }), "DIMS"],
      [world.createCart({ dims: [2], periodic: [true, true] }), "DIMS"],
      [world.createCart({ dims: [2], periodic: 1 }), "ARG"],
      [world.createDistGraph({ edges: [{ source: 0, dest: 2 }] }), "RANK"],
      [world.createDistGraph({ edges: [[0, 1]] }), "ARG"],
      [world.createDistGraphAdjacent({ sources: [0] }), "ARG"],
      [world.createDistGraphAdjacent({ sources: [0], destinations: [], sourceWeights: [-1] }), "ARG"],
    ];
    for (const [request, code] of misuses) await expect(request).rejects.toThrow(`MPI_ERR_${code}:`);
    expect(await worldRanksOf(await world.dup())).toEqual([0, 1]);
  });
});

test.each([
  ["barrier", (comm, _, signal) => comm.barrier({ signal })],
  ["allreduce", (comm, _, signal) => comm.allreduce(1, "sum", { signal })],
  ["dup", (comm, _, signal) => comm.dup({ signal })],
  ["fence", (_, window, signal) => window.fence({ signal })],
  ["free", (_, window, signal) => window.free({ signal })],
])(
  "%s with a signal that is aborted already rejects with its reason, and frees the peer",
  async (_, call) => {
    const reason = new Error("enough");
    const failures = await runWorld({ size: 2 }, async (world) => {
      const comm = await world.dup();
      await using window = await world.allocateWindow(Int32Array, 1);
      await world.barrier();
      const signal = world.rank === 0 ? AbortSignal.abort(reason) : undefined;
      return await call(comm, window, signal).catch((error) => error);
    });
    expect(failures[0]).toBe(reason);
    expect(failures[1].code).toBe("MPI_ERR_REVOKED");
  },
);
