import { runWorld } from "../../../../test/support/world";

const NOTHING = { data: undefined, source: null, tag: undefined };

test("every probe, receive and send completes at once with the null peer, and takes no real message", async () => {
  await runWorld({ size: 1 }, async (world) => {
    await world.send("real", { dest: 0 });
    const into = Int32Array.of(7);
    for (const probe of ["probe", "iprobe", "mprobe", "improbe"]) {
      const status = await world[probe]({ source: null });
      expect(status).toMatchObject({ source: null, tag: undefined, count: 0 });
      if (probe.includes("mprobe")) expect(await status.recv({ into })).toEqual(NOTHING);
    }
    expect(await world.recvInit({ source: null, into }).start()).toEqual(NOTHING);
    expect(await world.sendrecv(1, { dest: null, source: null, into })).toEqual(NOTHING);
    expect(await world.messages({ source: null }).next()).toEqual({ done: true, value: undefined });
    for (const send of ["send", "ssend", "bsend"]) await world[send](1, { dest: null });
    await world.ssendInit(1, { dest: null }).start();
    expect([into[0], (await world.recv()).data, await world.iprobe()]).toEqual([7, "real", undefined]);
  });
});

test("a graph takes the open edges of a grid, and keeps their places", async () => {
  const results = await runWorld({ size: 3 }, async (world) => {
    const { neighbors } = await world.createCart({ dims: [3] });
    const graph = await world.createDistGraphAdjacent({ sources: neighbors, destinations: neighbors });
    const { counts } = await graph.neighborAllgatherv(Int32Array.of(1));
    return [graph.sources, await graph.neighborAlltoall([`${world.rank}<`, `${world.rank}>`]), counts];
  });
  expect(results).toEqual([
    [
      [null, 1],
      [undefined, "1<"],
      [0, 1],
    ],
    [
      [0, 2],
      ["0>", "2<"],
      [1, 1],
    ],
    [
      [1, null],
      ["1>", undefined],
      [1, 0],
    ],
  ]);
});

test("an edge to or from the null peer is left out of a graph", async () => {
  const results = await runWorld({ size: 2 }, async (world) => {
    const { dest } = (await world.createCart({ dims: [2] })).shift(0);
    const graph = await world.createDistGraph({ edges: [{ source: world.rank, dest }] });
    return [graph.sources, graph.destinations];
  });
  expect(results).toEqual([
    [[], [1]],
    [[0], []],
  ]);
});
