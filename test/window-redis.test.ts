// Windows on a real Redis that misbehaves.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { seededRandom } from "../lib/random";
import { RedisConnection } from "../services/window/stores/redis/connection";
import { RedisStore } from "../services/window/stores/redis/store";
import { parseRedisUrl } from "../services/window/stores/redis/url";
import { eventually } from "./support/launch";
import { describeWithRedis, startCuttingProxy, startRedis } from "./support/redis";
import { checkRandomProgram } from "./support/window-programs";
import { failureOf, startReplicas } from "./support/windows";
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

  async function twoReplicas(settings = {}) {
    const replicas = await startReplicas(2, { redis: redis.url, ...PATIENT, ...settings });
    cleanups.push(replicas.close);
    return replicas;
  }
  const keyCount = () => redis.call("DBSIZE");

  /** Rank 0 holds a lock, rank 1 waits for it, and rank 2 waits in a fence. Gives each one's failure after `harm`. */
  const failuresAfter = (replicas, harm) =>
    runWorld({ size: 3, replicas }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      if (world.rank === 0) await win.lock(0);
      await world.dup();
      const waiting = world.rank > 0 && failureOf(world.rank === 1 ? win.lock(0) : win.fence());
      if (world.rank === 0) await harm();
      const failure = await waiting;
      await world.dup();
      return failure || failureOf(win.unlock(0).then(() => win.fence()));
    });

  test("connections cut at random and a flushed script cache change no result", async () => {
    const random = seededRandom(5);
    let cuts = 0;
    const proxy = await startCuttingProxy(redis.port, () => random() < 0.04 && ++cuts > 0);
    cleanups.push(proxy.stop);
    const replicas = await twoReplicas({ redis: proxy.url });
    for (let seed = 0; seed < 4; seed++) {
      const program = checkRandomProgram(
        (options, body) => runWorld({ ...options, replicas }, body),
        4,
        seed,
      );
      await Promise.all([program, sleep(20).then(() => redis.call("SCRIPT", "FLUSH"))]);
    }
    expect(cuts).toBeGreaterThan(10);
  });

  test("a step that arrives again changes nothing, and one that went missing is noticed", async () => {
    const connection = new RedisConnection(parseRedisUrl(redis.url), 60_000);
    cleanups.push(() => connection.close());
    const step = (number, ...changes) =>
      connection.runStep(
        { hold: "a 1", window: "w", size: 2, expiryMs: 900_000, number, changes, epoch: 0, waiting: [] },
        60_000,
      );
    const arrive = (rank) => ({ kind: "arrive", epoch: 0, rank, flags: 0, targets: [1], counts: [3] });
    await step(1);
    for (let repeat = 0; repeat < 2; repeat++) expect((await step(2, arrive(0)))[1]).toBe("");
    await step(1);
    expect(await step(4)).toBeNull();
    // The counts for each target, the flags, and the last rank to arrive.
    expect((await step(3, arrive(1)))[1]).toBe("[[0,6],[0,0],1]");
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
    const services = [await twoReplicas(), await twoReplicas()];
    const runOn = (replicas) => (options, body) => runWorld({ ...options, replicas }, body);
    await Promise.all([0, 1, 0].map((index, seed) => checkRandomProgram(runOn(services[index]), 3, seed)));
    expect(await keyCount()).toBe(0);
    await runWorld({ size: 2, replicas: services[0], onWarning: () => undefined }, (world) =>
      world.allocateWindow(Int8Array, 1),
    );
    await eventually(async () => (await keyCount()) === 0);
  });

  test("its state does not grow with the epochs, and waiting ranks send it nothing", async () => {
    const footprint = async () => {
      const [lanes, state] = (await redis.call("KEYS", "*")).sort();
      return [await keyCount(), await redis.call("ZCARD", lanes), await redis.call("HLEN", state)];
    };
    const scriptCalls = async () =>
      Number(/cmdstat_evalsha:calls=(\d+)/.exec(await redis.call("INFO", "commandstats"))[1]);
    await runWorld({ size: 3, replicas: await twoReplicas() }, async (world) => {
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

  test("the keys of a replica that died expire, and a living one's are renewed", async () => {
    const store = await RedisStore.connect(redis.url, { ...PATIENT, redisExpirySeconds: 3 }, 60);
    cleanups.push(() => store.close());
    await store.open("job/1", 2, () => undefined).identify();
    const [key] = await redis.call("KEYS", "*");
    const firstExpiry = await redis.call("PEXPIRETIME", key);
    await eventually(async () => (await redis.call("PEXPIRETIME", key)) > firstExpiry);
    await store.close();
    await eventually(async () => (await redis.call("KEYS", "*")).length === 0);
  });

  test.each([
    ["is flushed", () => redis.call("FLUSHALL"), /has lost a window's fence counters and locks/],
    ["loses one key", async () => redis.call("DEL", ...(await redis.call("KEYS", "*:lanes"))), /has lost/],
    ["stays away", () => redis.stop(), /has not answered for 2 s/],
  ])("every rank gets a clear error if it %s", async (_, harm, expected) => {
    const replicas = await twoReplicas({ redisTimeoutSeconds: 2 });
    for (const failure of await failuresAfter(replicas, harm)) {
      expect(failure).toMatch(`MPI_ERR_OTHER: Redis at ${redis.url} `);
      expect(failure).toMatch(expected);
    }
  });

  test("every rank gets a clear error if it restarts empty", async () => {
    const replicas = await twoReplicas();
    const restart = async () => {
      await redis.stop();
      cleanups.unshift((await startRedis(undefined, redis.port)).stop);
    };
    for (const failure of await failuresAfter(replicas, restart))
      expect(failure).toMatch("has lost a window's");
  });

  test.each([0, 1])("every rank gets a clear error if replica %i stops", async (index) => {
    const replicas = await twoReplicas();
    for (const failure of await failuresAfter(replicas, () => replicas.services[index].close()))
      expect(failure).toMatch(`MPI_ERR_PROC_FAILED: the window replica at ${replicas.addresses[index]}`);
  });

  test("a password and a database number work, and no error shows a password", async () => {
    await redis.call("ACL", "SETUSER", "worker", "on", ">s3cr/t", "~rankwire:*", "&rankwire:*", "+@all");
    const at = `127.0.0.1:${redis.port}`;
    await runWorld(
      { size: 2, replicas: await twoReplicas({ redis: `redis://worker:s3cr%2Ft@${at}/3` }) },
      async (world) => {
        const win = await world.allocateWindow(Int8Array, 1);
        expect(await redis.call("INFO", "keyspace")).toMatch(/^# Keyspace\s+db3:keys=2,/);
        await win.free();
      },
    );
    await redis.call("CONFIG", "SET", "requirepass", "s3cr");
    await twoReplicas({ redis: `redis://:s3cr@${at}` });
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
