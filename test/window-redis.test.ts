// Windows on a real Redis that misbehaves.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { seededRandom } from "../lib/random";
import { RedisConnection } from "../services/window/stores/redis/connection";
import { RedisStore } from "../services/window/stores/redis/store";
import { parseRedisUrl } from "../services/window/stores/redis/url";
import { slowTest } from "./support/depth";
import { eventually } from "./support/launch";
import { describeWithRedis, startProxy, startRedis } from "./support/redis";
import { checkRandomProgram } from "./support/window-programs";
import { failureOf, startShards } from "./support/windows";
import { runWorld } from "./support/world";

/** No heartbeat comes within a test, so a lost wake-up is a hang. */
const PATIENT = { redisTimeoutSeconds: 900, redisExpirySeconds: 900 };

describeWithRedis("windows on Redis", () => {
  let redis, cleanups;
  beforeEach(async () => {
    redis = await startRedis();
    cleanups = [redis.stop];
  });
  afterEach(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });

  async function twoShards(settings = {}) {
    const shards = await startShards(2, { redis: redis.url, ...PATIENT, ...settings });
    cleanups.push(shards.close);
    return shards;
  }
  const keyCount = () => redis.call("DBSIZE");

  /** Rank 0 holds a lock, rank 1 waits for it, and rank 2 waits in a fence. Gives each one's failure after `harm`. */
  const failuresAfter = (shards, harm) =>
    runWorld({ size: 3, shards }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await win.lock(0);
      await world.dup();
      const waiting = world.rank > 0 && failureOf(world.rank === 1 ? win.lock(0) : win.fence());
      if (world.rank === 0) await harm();
      const failure = await waiting;
      await world.dup();
      return failure || failureOf(win.unlock(0).then(() => win.fence()));
    });

  slowTest("connections cut at random and a flushed script cache change no result", async () => {
    const random = seededRandom(5);
    let cuts = 0;
    const proxy = await startProxy(redis.port, () => random() < 0.04 && ++cuts > 0);
    cleanups.push(proxy.stop);
    const shards = await twoShards({ redis: proxy.url });
    for (let seed = 0; seed < 8; seed++) {
      const program = checkRandomProgram((options, body) => runWorld({ ...options, shards }, body), 4, seed);
      await Promise.all([program, sleep(20).then(() => redis.call("SCRIPT", "FLUSH"))]);
    }
    expect(cuts).toBeGreaterThan(30);
  });

  test("a step may come again or late, and counts orders above those that Redis has forgotten", async () => {
    const connection = new RedisConnection(parseRedisUrl(redis.url), 60_000);
    cleanups.push(() => connection.close());
    const step = (hold, version, fields = {}) => {
      const all = {
        hold,
        version,
        name: hold,
        expiryMs: 900_000,
        orders: 0,
        lastOrder: 0,
        claims: [],
        ...fields,
      };
      return connection.runStep("w", all, `[${version}]`, 60_000);
    };
    for (let repeat = 0; repeat < 2; repeat++)
      expect(await step("a/1", 2, { claims: ["x"] })).toEqual(["a/1", 0, [], ["x"]]);
    await step("a/1", 1);
    const fields = { claims: ["x", "y"], lastOrder: 2 ** 50, orders: 3 };
    expect(await step("b/1", 1, fields)).toEqual(["a/1", 2 ** 50 + 3, ["a/1 2 open [2]"], ["y"]]);
    expect((await step("a/1", 3, { orders: 1 }))[1]).toBe(2 ** 50 + 4);
  });

  test("a socket may fail more than once, as one with TLS does, also after a reconnect", async () => {
    const connection = new RedisConnection(parseRedisUrl(redis.url), 60_000);
    cleanups.push(() => connection.close());
    for (let socket = 0; socket < 2; socket++) {
      expect(await connection.persist(() => connection.client.ping(), 60_000)).toBe("PONG");
      const { stream } = connection.client;
      for (const text of ["first", "second"]) expect(stream.emit("error", new Error(text))).toBe(true);
      await once(stream.destroy(), "close");
    }
  });

  test("jobs of one name share it unseen, and leave no keys", async () => {
    const services = [await twoShards(), await twoShards()];
    const runOn = (shards) => (options, body) => runWorld({ ...options, shards }, body);
    await Promise.all([0, 1, 0].map((index, seed) => checkRandomProgram(runOn(services[index]), 3, seed)));
    expect(await keyCount()).toBe(0);
    await runWorld({ size: 2, shards: services[0], onWarning: () => undefined }, (world) =>
      world.allocateWindow(Int8Array, 1),
    );
    await eventually(async () => (await keyCount()) === 0);
  });

  test("its state does not grow with the epochs, and waiting ranks send it nothing", async () => {
    const footprint = async () => [await keyCount(), await redis.call("HLEN", await redis.call("RANDOMKEY"))];
    const scriptCalls = async () =>
      Number(/cmdstat_evalsha:calls=(\d+)/.exec(await redis.call("INFO", "commandstats"))[1]);
    await runWorld({ size: 3, shards: await twoShards() }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      const footprints = [];
      for (const epochs of [1, 50]) {
        for (let epoch = 0; epoch < epochs; epoch++) {
          await win.withLock(0, () => win.fetchAndOp(1, "sum", { target: 0 }));
          await win.fence();
        }
        footprints.push(await footprint());
        await world.dup();
      }
      expect(footprints[1]).toEqual(footprints[0]);
      if (world.rank === 0) await win.lock(0);
      await world.dup();
      if (world.rank === 1) await win.lock(0);
      if (world.rank === 0) {
        const before = await scriptCalls();
        await sleep(300);
        // One step each for the request and the arrival.
        expect((await scriptCalls()) - before).toBeLessThanOrEqual(2);
      }
      if (world.rank < 2) await win.unlock(0);
      await win.free();
    });
  });

  slowTest("the keys of a shard that died expire, and a living one's are renewed", async () => {
    const store = await RedisStore.connect(redis.url, { ...PATIENT, redisExpirySeconds: 3 }, 60);
    cleanups.push(() => store.close());
    await store.open("job/1", 2, () => undefined).join();
    const [key] = await redis.call("KEYS", "*");
    const firstExpiry = await redis.call("PEXPIRETIME", key);
    await eventually(async () => (await redis.call("PEXPIRETIME", key)) > firstExpiry);
    await store.close();
    await eventually(async () => (await redis.call("KEYS", "*")).length === 0);
  });

  test.each([
    ["stays away", () => redis.stop(), "has not answered for 1 s"],
    [
      "stays read-only",
      () => redis.call("REPLICAOF", "127.0.0.1", redis.port),
      /no write for 1 s \(READONLY/,
    ],
  ])("every rank gets a clear error if it %s", async (_, harm, expected) => {
    const shards = await twoShards({ redisTimeoutSeconds: 1 });
    for (const failure of await failuresAfter(shards, harm)) {
      expect(failure).toMatch(`MPI_ERR_OTHER: Redis at ${redis.url} `);
      expect(failure).toMatch(expected);
    }
  });

  test.each([
    [1, { evalsha: 1, hgetall: 1, hset: 1 }],
    [2, { evalsha: 2, hgetall: 2, hset: 2, publish: 2 }],
  ])("a fence of 8 ranks on %i shards costs %j, and a lock one script", async (count, fenceCost) => {
    const shards = await startShards(count, { redis: redis.url, ...PATIENT });
    cleanups.push(shards.close);
    await runWorld({ size: 8, shards }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      const costOf = async (action) => {
        await win.fence();
        await world.barrier();
        if (world.rank === 0) await redis.call("CONFIG", "RESETSTAT");
        await world.barrier();
        for (let round = 0; round < 10; round++) await action();
        await world.barrier();
        const stats = await redis.call("INFO", "commandstats");
        await world.barrier();
        const calls = [...stats.matchAll(/cmdstat_(?!info|client|config)(\w+):calls=(\d+)/g)];
        return Object.fromEntries(calls.map(([, name, count]) => [name, count / 10]));
      };
      expect(await costOf(() => win.fence())).toEqual(fenceCost);
      const lock = () => world.rank === 0 && win.withLock(1, () => win.fetchAndOp(1, "sum", { target: 1 }));
      expect(await costOf(lock)).toEqual({ evalsha: 1, hgetall: 1, hset: 1 });
      await win.free();
    });
  });

  test.each([0, 1])("every rank gets a clear error if shard %i stops", async (index) => {
    const shards = await twoShards();
    for (const failure of await failuresAfter(shards, () => shards.services[index].close()))
      expect(failure).toMatch(`MPI_ERR_PROC_FAILED: the window shard at ${shards.addresses[index]}`);
  });

  test("a password and a database number work, and no error shows a password", async () => {
    await redis.call("ACL", "SETUSER", "worker", "on", ">s3cr/t", "~rankwire:*", "&rankwire:*", "+@all");
    const at = `127.0.0.1:${redis.port}`;
    await runWorld(
      { size: 2, shards: await twoShards({ redis: `redis://worker:s3cr%2Ft@${at}/3` }) },
      async (world) => {
        const win = await world.allocateWindow(Int8Array, 1);
        expect(await redis.call("INFO", "keyspace")).toMatch(/^# Keyspace\s+db3:keys=1,/);
        await win.free();
      },
    );
    await redis.call("CONFIG", "SET", "requirepass", "s3cr");
    await twoShards({ redis: `redis://:s3cr@${at}` });
    for (const [url, expected] of [
      [`redis://:s3cr-wrong@${at}`, "WRONGPASS"],
      [`redis://${at}`, "NOAUTH"],
      [`redis://:s3cr@${at}/99`, "DB index is out of range"],
    ]) {
      const error = await RedisStore.connect(url, PATIENT, 60).catch((thrown) => thrown);
      expect(error.message).toMatch(expected);
      expect(inspect(error, { depth: 9 })).not.toMatch("s3cr");
    }
  });
});
