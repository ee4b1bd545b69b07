import { parallelMap, readLines, writeInOrder } from "../patterns";
import { runWorld } from "../../../test/support/world";

const messageOf = (request) => request.then(String, (error) => error.message);

test("every constructor refuses an option that it does not have, and the parent stays usable", async () => {
  const [{ messages, total }] = await runWorld({ size: 2 }, async (world) => {
    const grid = await world.createCart({ dims: [2] });
    const link = await world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank });
    const messages = await Promise.all(
      [
        world.split({ colour: 0 }),
        world.splitByNode({ color: 0 }),
        world.dup({ timeout: 1 }),
        world.create(world.group, { tag: 1 }),
        world.createGroup(world.group, { tags: 1 }),
        world.createCart({ dims: [2], periods: [true] }),
        world.createDistGraph({ edges: [], reorder: true }),
        world.createDistGraphAdjacent({ sources: [], destinations: [], weights: [] }),
        world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank, leader: 0 }),
        grid.sub([true], { key: 0 }),
        link.dup({ timeout: 1 }),
        link.split({ colour: 0 }),
        link.create(link.group, { tag: 1 }),
        link.merge({ hi: true }),
      ].map(messageOf),
    );
    return { messages, total: await world.allreduce(1, "sum") };
  });
  expect(messages[0]).toBe("MPI_ERR_ARG: split has no option `colour`: choose from `color`, `key`, `signal`");
  for (const message of messages)
    expect(message).toMatch(/^MPI_ERR_ARG: \w+ has no option `\w+`: choose from/);
  expect(total).toBe(2);
});

describe("an option that a call ignores", () => {
  const warningsOf = async (size, program) => {
    const warnings = [];
    await runWorld({ size, onWarning: (text, rank) => rank === 0 && warnings.push(text) }, program);
    return warnings;
  };
  const named = (warnings) =>
    warnings.map((text) => /^(.+) at .* ignores the option `(\w+)`: ./.exec(text)?.slice(1).join(" "));

  test("gets one warning, with the line and what to write instead, and the call goes on", async () => {
    let line;
    const warnings = await warningsOf(2, async (world) => {
      for (let round = 0; round < 3; round++) {
        line = Number(/test\.ts:(\d+)/.exec(new Error().stack)[1]) + 1;
        const sum = await world.allreduce(Int32Array.of(1, 2, 3), "sum", { count: 2 });
        expect([...sum]).toEqual([2, 4, 6]);
      }
    });
    expect(warnings).toEqual([
      expect.stringMatching(
        `^allreduce at .*known-options.test.ts:${line} ignores the option .count.: .*subarray`,
      ),
    ]);
  });

  test("is found in calls that take none", async () => {
    const warnings = await warningsOf(1, async (world) => {
      (await world.dup()).free({ signal: new AbortController().signal });
      world.allocateShared(Int32Array, 1, { label: "a" });
    });
    expect(named(warnings)).toEqual(["free signal", "allocateShared label"]);
  });

  test("is found in messages and requests", async () => {
    const warnings = await warningsOf(1, async (world) => {
      const { signal } = new AbortController();
      const into = new Int32Array(1);
      for (const extra of [{ count: 1 }, { into }, {}, {}]) await world.send(into, { dest: 0, ...extra });
      await world.probe({ into });
      await world.iprobe({ signal });
      await world.recv({ dest: 0 });
      await world.recv({ source: 0, tag: 0, type: Int32Array, count: 1 });
      await (await world.improbe({ into })).recv({ tag: 1 });
      const request = world.recvInit({ signal });
      await world.waitany([request.start({ into })], { timeout: 1 });
      await world.startAll([world.sendInit(1, { dest: null, signal })], { tag: 1 });
      await world.testall([], { signal });
      await world.compute({ flops: 1, bytes: 1 });
      await world.agree(true, { label: "a" });
    });
    expect(named(warnings)).toEqual([
      ...["send count", "send into", "probe into", "iprobe signal", "recv dest", "recv type", "recv count"],
      ...["improbe into", "a matched message's recv tag", "recvInit signal", "start into", "waitany timeout"],
      ...["sendInit signal", "startAll tag", "testall signal", "compute bytes", "agree label"],
    ]);
  });

  test("is found in collectives of each kind, and in constructors", async () => {
    const warnings = await warningsOf(2, async (world) => {
      const data = Float64Array.of(1, 2);
      await world.barrier({ root: 0 });
      await world.exactSum(data, { into: new Float64Array(1) });
      await world.gatherv(data, { root: 0, counts: [2, 2] });
      world.explainAlgorithm("bcast", { size: 8 });
      const link = await world.self.createIntercomm({ peer: world, remoteLeader: 1 - world.rank });
      await link.allgather(data, { count: 2 });
      const graph = await world.createDistGraph({ edges: [{ source: 0, dest: 1 }] });
      await graph.neighborAllgather(data, { displs: [0] });
      await (await world.createWindow(data, { nolocks: true })).free();
    });
    expect(named(warnings)).toEqual([
      ...["barrier root", "exactSum into", "gatherv counts", "explainAlgorithm size", "allgather count"],
      ...["neighborAllgather displs", "createWindow nolocks"],
    ]);
  });

  test("may be a signal without its braces", async () => {
    const warnings = await warningsOf(1, (world) => world.barrier(new AbortController().signal));
    expect(warnings).toEqual([expect.stringMatching(/ignores an AbortSignal .*: write { .*signal }$/)]);
  });

  test("is silent if it is undefined, a field of a result, or half of a shift", async () => {
    const warnings = await warningsOf(1, async (world) => {
      const shift = (await world.createCart({ dims: [1], periodic: true })).shift(0);
      await world.send(Int32Array.of(1), { ...shift, count: undefined });
      const status = await world.probe(shift);
      await world.send(1, { ...status, dest: status.source });
      const message = await world.mprobe(status);
      await world.send(2, { ...message, dest: message.source });
      const received = await message.recv({ ...message, into: new Int32Array(message.count) });
      await world.send(3, { ...received, dest: received.source });
      for (const expected of [1, 2, 3]) expect((await world.recv(shift)).data).toBe(expected);
      const gathered = await world.allgatherv(Int32Array.of(1));
      await world.scatterv(gathered.data, { ...gathered, root: 0 });
    });
    expect(warnings).toEqual([]);
  });
});

test("a grid serves as the options of another", async () => {
  const shapes = await runWorld({ size: 2 }, async (world) => {
    const copy = await world.createCart(await world.createCart({ dims: [2, 1], periodic: [true, false] }));
    return [copy.dims, copy.periodic];
  });
  expect(shapes[0]).toEqual([
    [2, 1],
    [true, false],
  ]);
});

test("a misspelt option of a message, a collective or a window call is refused, and does nothing", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const peer = 1 - world.rank;
    const window = await world.createWindow(new Int32Array(2));
    await window.fence();
    await window.put(Int32Array.of(7), { target: peer, offset: 0 });
    const calls = {
      "send has no option `tga`": () => world.send(1, { dest: peer, tga: 1 }),
      "recv has no option `src`": () => world.recv({ src: peer }),
      "iprobe has no option `src`": () => world.iprobe({ src: peer }),
      "sendInit has no option `tga`": () => world.sendInit(1, { dest: peer, tga: 1 }),
      "sendrecv has no option `tag`": () => world.sendrecv(1, { dest: peer, tag: 1 }),
      "allreduce has no option `algoritm`": () => world.allreduce(1, "sum", { algoritm: "ring" }),
      "put has no option `ofset`": () => window.put(Int32Array.of(9), { target: peer, ofset: 1 }),
      "get has no option `length`": () => window.get({ target: peer, length: 1 }),
    };
    for (const [message, call] of Object.entries(calls))
      await expect(async () => call()).rejects.toThrow(`MPI_ERR_ARG: ${message}`);
    await window.fence();
    expect([...window.local]).toEqual([7, 0]);
    await window.free();

    await world.send("whole", { dest: peer, tag: 3 });
    expect((await world.recv(await world.probe())).data).toBe("whole");
  });
});

test("a misspelt option of an epoch, a checkpoint or a pattern is refused before it touches a file", async () => {
  await runWorld({ size: 1 }, async (world) => {
    const win = await world.allocateWindow(Int32Array, 1);
    const path = "/dev/null/none";
    const calls = {
      nosucceed: (options) => win.fence(options),
      share: (options) => win.withLock(0, () => undefined, options),
      step: (options) => win.save(path, options),
      apend: (options) => writeInOrder(world, path, "", options),
      lockStep: (options) => readLines(world, path, options).next(),
      order: (options) => parallelMap(world, [], String, options).next(),
    };
    for (const [name, call] of Object.entries(calls))
      await expect(async () => call({ [name]: true })).rejects.toThrow(`has no option \`${name}\``);
    await win.free();
  });
});
