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
