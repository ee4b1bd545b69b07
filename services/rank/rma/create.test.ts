import { readSettings } from "../../../lib/settings";
import { eventually } from "../../../test/support/launch";
import { describeOnBothStores, failureOf } from "../../../test/support/windows";
import { runWorld, seededLanes } from "../../../test/support/world";
import { Shard } from "../../window/core/shard";
import { MemoryStore } from "../../window/stores/memory";
import { inProcessWindowDialer } from "../transports/window/in-process";

/** Shards in this process, with a record of the size of each message that they get. */
function watchedShards(stores, settings = {}) {
  const cores = stores.map((store) => new Shard(store, readSettings({}, settings)));
  const newLane = seededLanes(3);
  const messages = [];
  const dial = inProcessWindowDialer(
    (address) => cores[address],
    (_address, direction) => {
      const lane = newLane();
      return (byteLength, deliver) => {
        if (direction === "to shard") messages.push(byteLength);
        lane(deliver);
      };
    },
  );
  return {
    addresses: Object.keys(cores),
    dialerFor: () => dial,
    usage: () => cores.map(({ usage }) => usage.bytes),
    messages,
  };
}

describeOnBothStores("creation", (runWorld) => {
  test("parts differ in size, may be empty, and belong to their communicator's ranks", async () => {
    await runWorld({ size: 5 }, async (world) => {
      const half = await world.split({ color: world.rank % 2, key: -world.rank });
      const win = await half.createWindow(Buffer.alloc(half.rank, world.rank));
      const zeroed = await world.allocateWindow(Float32Array, 2);
      expect(win.lengths).toEqual([0, 1, 2].slice(0, half.size));
      expect(zeroed.local).toBeUndefined();
      expect([...(await win.withLock(1, () => win.get({ target: 1 })))]).toEqual([world.rank % 2 ? 1 : 2]);
      expect([...(await zeroed.withLock(4, () => zeroed.get({ target: 4 })))]).toEqual([0, 0]);
      await Promise.all([win.free(), zeroed.free()]);
    });
  });

  test("finalize names a window that was never freed, once, and returns", async () => {
    const warnings = [];
    await runWorld({ size: 3, onWarning: (line) => warnings.push(line) }, (world) =>
      world.allocateWindow(Int8Array, 2),
    );
    expect(warnings).toEqual(["windows were never freed: world.window0 (Int8Array, 6 elements)"]);
  });
});

test.each([
  [
    "an array of the wrong kind",
    (world) => world.createWindow(world.rank === 1 ? [1] : new Int8Array(9)),
    /^MPI_ERR_BUFFER: createWindow failed on rank 1/,
  ],
  ["a negative length", (world) => world.allocateWindow(Int8Array, 1 - world.rank), /^MPI_ERR_SIZE.*rank 2/],
  ["no class", (world) => world.allocateWindow(world.rank ? Int8Array : "int8", 1), /^MPI_ERR_TYPE.*rank 0/],
  [
    "another type",
    (world) => world.allocateWindow(world.rank ? Int8Array : Int16Array, 1),
    /^MPI_ERR_NOT_SAME.*Int16Array and rank 1/,
  ],
  [
    "too much memory",
    (world) => world.allocateWindow(Int8Array, world.rank === 1 ? 2000 : 9),
    /^MPI_ERR_NO_MEM.*rank 1.*at most 1 KiB.*RANKWIRE_WINDOW_MEMORY_BYTES/,
  ],
])("creation with %s on one rank fails on all, and leaves nothing behind", async (_, create, expected) => {
  const shards = watchedShards([new MemoryStore()], { windowMemoryBytes: 1024 });
  await runWorld({ size: 3, shards }, async (world) => {
    expect(await failureOf(create(world))).toMatch(expected);
    await world.dup();
    expect(shards.usage()).toEqual([0]);
    await world.dup();
    await (await world.allocateWindow(Int8Array, 341)).free();
  });
});

test("a shard holds no more parts than its limit", async () => {
  await runWorld({ size: 2, settings: { maxWindowParts: 3 } }, async (world) => {
    const first = await world.allocateWindow(Int8Array, 0);
    expect(await failureOf(world.allocateWindow(Int8Array, 0))).toMatch(
      /^MPI_ERR_NO_MEM.*RANKWIRE_MAX_WINDOW_PARTS/,
    );
    await first.free();
  });
});

test("shards that share no store are refused, since their fences would never end", async () => {
  const shards = watchedShards([new MemoryStore(), new MemoryStore()]);
  await runWorld({ size: 2, shards }, async (world) => {
    expect(await failureOf(world.allocateWindow(Int8Array, 1))).toMatch("give all shards the same --redis");
  });
});

test("memory is spread over the shards, and freed when the job has ended", async () => {
  const store = new MemoryStore();
  const shards = watchedShards([store, store]);
  await runWorld({ size: 4, shards, onWarning: () => undefined }, async (world) => {
    await world.allocateWindow(Float64Array, 10);
    expect(shards.usage()).toEqual([160, 160]);
  });
  await eventually(() => shards.usage().every((bytes) => bytes === 0));
});

test("a thousand awaited accumulates and their fence are one message, of 20 bytes each", async () => {
  const shards = watchedShards([new MemoryStore()]);
  await runWorld({ size: 1, shards }, async (world) => {
    const win = await world.createWindow(new Float64Array(1));
    await win.fence();
    shards.messages.length = 0;
    for (let i = 0; i < 1000; i++) await win.accumulate(Float64Array.of(1), "sum", { target: 0 });
    await win.fence();
    expect(shards.messages).toEqual([20_000 + 2 * 16]);
    expect(win.local[0]).toBe(1000);
    await win.free();
  });
});

test("a flood towards a target that holds it back waits at the origin", async () => {
  const shards = watchedShards([new MemoryStore()]);
  await runWorld({ size: 2, shards }, async (world) => {
    const megabyte = new Uint8Array(2 ** 20);
    const win = await world.allocateWindow(Uint8Array, megabyte.length);
    if (world.rank === 0) await win.start([1]);
    const puts = world.rank === 0 ? Array.from({ length: 40 }, () => win.put(megabyte, { target: 1 })) : [];
    await world.dup();
    if (world.rank === 0) return void (await Promise.all([...puts, win.complete(), win.free()]));
    expect(shards.messages.reduce((sum, bytes) => sum + bytes) / 2 ** 20).toBeCloseTo(8, 0);
    await win.post([0]);
    await win.wait();
    await win.free();
  });
});

test("a window's group is that of its communicator, which it outlives", async () => {
  await runWorld({ size: 3 }, async (world) => {
    const reversed = await world.split({ color: 0, key: -world.rank });
    const win = await reversed.allocateWindow(Int8Array, 1);
    await reversed.free();
    expect(win.group.rank).toBe(2 - world.rank);
    expect(win.group.translateRanks([0, 1, 2], world.group)).toEqual([2, 1, 0]);
    await win.free();
  });
});
