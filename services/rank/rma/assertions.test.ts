import { datatype } from "../datatypes";
import { failureOf, startShards } from "../../../test/support/windows";
import { runWorld } from "../../../test/support/world";

/** The kinds of the commands that one rank sends in `program`. */
async function commandsOf(program) {
  const shards = await startShards(1, {});
  const kinds = [];
  const dialerFor = () => (address, listener) => {
    const line = shards.dialerFor()(address, listener);
    const send = (request, onSent) => {
      kinds.push(...request.commands.map(({ action }) => action.$case));
      line.send(request, onSent);
    };
    return { send, close: () => line.close() };
  };
  await runWorld({ size: 1, shards: { ...shards, dialerFor } }, program).finally(shards.close);
  return kinds;
}

test.each([
  [false, 3],
  [true, 0],
])("with noPut %p, three reads of the own part cost %i commands", async (noPut, count) => {
  const kinds = await commandsOf(async (world) => {
    const win = await world.createWindow(Int32Array.of(1, 2, 3, 4));
    await win.fence({ noPut });
    win.local[0] = 9;
    expect([...(await win.get({ target: 0, offset: 1, count: 2 }))]).toEqual([2, 3]);
    const odd = datatype.vector({ count: 2, blockLength: 1, stride: 2 });
    expect([...(await win.get({ target: 0, offset: 1, datatype: odd }))]).toEqual([2, 4]);
    expect(await win.fetchAndOp(0, "noop", { target: 0 })).toBe(1);
    await win.fence();
    await win.free();
  });
  expect(kinds.filter((kind) => kind === "operate")).toHaveLength(count);
});

test.each([{}, { noPrecede: true }, { noSucceed: true }])(
  "a fence with %j costs the one command that shows its assertions to the other ranks",
  async (assertions) => {
    const kinds = await commandsOf(async (world) => {
      const win = await world.createWindow(new Int32Array(4));
      await win.fence(assertions);
      await win.free();
    });
    // The second fence is that of `free`.
    expect(kinds).toEqual(["create", "fence", "fence", "discard"]);
  },
);

test.each([
  [{}, 6],
  [{ noSucceed: true }, 3],
  [{ noStore: true }, 3],
])("with noLocks, three epochs that close with %j publish %i times", async (closing, count) => {
  const kinds = await commandsOf(async (world) => {
    const win = await world.createWindow(new Int32Array(1), { noLocks: true });
    for (let epoch = 0; epoch < 3; epoch++) {
      win.local[0]++;
      await win.fence();
      if (!closing.noStore) win.local[0]++;
      await win.fence(closing);
    }
    await win.free();
  });
  expect(kinds.filter((kind) => kind === "publish")).toHaveLength(count);
});

test.each([false, true])(
  "noPut binds a write under a lock, unless no epoch follows (%p)",
  async (noSucceed) => {
    await runWorld({ size: 2 }, async (world) => {
      const win = await world.createWindow(new Int32Array(1));
      const target = 1 - world.rank;
      await win.fence({ noPut: true, noSucceed });
      const write = win.withLock(target, () =>
        Promise.all([win.get({ target }), win.put(Int32Array.of(5), { target })]),
      );
      expect(await failureOf(write)).toMatch(noSucceed ? "no failure" : /^MPI_ERR_RMA_SYNC.*asserted noPut/);
      await win.fence({ noPrecede: true });
      expect(win.local[0]).toBe(noSucceed ? 5 : 0);
      await win.free();
    });
  },
);

test("locks with noCheck send nothing but their operations, which their unlocks complete", async () => {
  const kinds = await commandsOf(async (world) => {
    const win = await world.allocateWindow(Int32Array, 1);
    await win.withLock(0, () => win.put(Int32Array.of(4), { target: 0 }), { noCheck: true });
    await win.lockAll({ noCheck: true });
    const old = Int32Array.of(0);
    void win.get({ target: 0, into: old });
    await win.unlockAll();
    expect(old[0]).toBe(4);
    await win.free();
  });
  expect(kinds).toEqual(["create", "operate", "operate", "fence", "discard"]);
});

test("a lock with noCheck still brings other ranks' writes into local", async () => {
  await runWorld({ size: 2 }, async (world) => {
    const win = await world.createWindow(new Int32Array(1));
    const target = 1 - world.rank;
    await win.withLock(target, () => win.put(Int32Array.of(7), { target }), { noCheck: true });
    await world.barrier();
    expect(await win.withLock(world.rank, () => win.local[0], { noCheck: true })).toBe(7);
    await win.free();
  });
});
