// A Redis that forgets, goes back in time or changes places costs a job a pause, and no result.
import { setTimeout as sleep } from "node:timers/promises";
import { seededRandom } from "../lib/random";
import { RedisStore } from "../services/window/stores/redis/store";
import { health } from "./support/clients";
import { contend } from "./support/contention";
import { byDepth, slowTest } from "./support/depth";
import { eventually, program, startJob, startRankwire } from "./support/launch";
import { describeWithRedis, startProxy, startRedis } from "./support/redis";
import { failureOf, startShards } from "./support/windows";
import { runWorld } from "./support/world";

/** No heartbeat comes within a test, so recovery must not need one. */
const PATIENT = { redisTimeoutSeconds: 900, redisExpirySeconds: 900 };

const SEEDS = byDepth({ quick: [1], full: Array.from({ length: 12 }, (_, index) => index + 1) });
const STRIKES = byDepth({ quick: 4, full: 10 });

describeWithRedis("a job on two shards", () => {
  let redis, cleanups;
  const kept = (thing) => {
    cleanups.unshift(thing.stop ?? (() => thing.close()));
    return thing;
  };
  beforeEach(async () => {
    cleanups = [];
    redis = kept(await startRedis());
  });
  afterEach(async () => {
    for (const cleanup of cleanups) await cleanup();
  });

  /** One shard for each URL. */
  async function shardsAt(urls, settings = PATIENT) {
    const shards = [];
    for (const url of urls) shards.push(kept(await startShards(1, { redis: url, ...settings })));
    return { ...shards[0], addresses: shards.map(({ addresses }) => addresses[0]) };
  }

  /** Calls `strike` again and again, with a function that lets a seeded number of calls complete. */
  const contendUnder = (shards, seed, strike) =>
    contend(shards, seed, async (calls) => {
      const random = seededRandom(seed);
      const someCalls = () => calls(1 + Math.floor(random() * 25));
      for (let count = 0; count < STRIKES; count++) await someCalls().then(() => strike(someCalls));
    });

  describe.each(SEEDS)("with seed %i", (seed) => {
    test("outlives a Redis that is killed and restarts empty", async () => {
      await contendUnder(await shardsAt([redis.url, redis.url]), seed, () => redis.kill().then(redis.start));
    });

    test("outlives a Redis that is killed and comes back with older data", async () => {
      await contendUnder(await shardsAt([redis.url, redis.url]), seed, async (someCalls) => {
        await redis.call("SAVE");
        await someCalls();
        await redis.kill().then(redis.start);
      });
    });

    test("outlives a time in which each shard writes to a primary of its own", async () => {
      const servers = [redis, kept(await startRedis())];
      const proxies = [kept(await startProxy(redis.port)), kept(await startProxy(redis.port))];
      await contendUnder(await shardsAt(proxies.map(({ url }) => url)), seed, async () => {
        servers.reverse();
        for (const proxy of proxies) {
          proxy.leadTo(servers[0].port);
          proxy.cut();
          await sleep(40);
        }
      });
    });
  });

  test("outlives a flush, which only a heartbeat may show", async () => {
    const shards = await shardsAt([redis.url, redis.url], { ...PATIENT, redisExpirySeconds: 0.2 });
    await contendUnder(shards, 0, () => redis.call("FLUSHALL"));
  });

  test("outlives a failover behind a stable address, whose old connections answer READONLY", async () => {
    const servers = [redis, kept(await startRedis())];
    const proxy = kept(await startProxy(redis.port));
    // A shard that only waits writes nothing, so it takes a heartbeat to show it the failover.
    const shards = await shardsAt([proxy.url, proxy.url], { ...PATIENT, redisExpirySeconds: 0.4 });
    await contendUnder(shards, 0, async () => {
      const [primary, demoted] = servers.reverse();
      await primary.call("REPLICAOF", "NO", "ONE");
      await demoted.call("REPLICAOF", "127.0.0.1", primary.port);
      await sleep(20);
      proxy.leadTo(primary.port);
    });
    expect(await redis.call("INFO", "errorstats")).toMatch("READONLY");
  });

  test("grants no lock against a lockAll that Redis has forgotten, whose shard cannot put it back yet", async () => {
    const proxies = [kept(await startProxy(redis.port)), kept(await startProxy(redis.port))];
    const elsewhere = kept(await startRedis());
    const stores = [];
    for (const { url } of proxies) stores.push(kept(await RedisStore.connect(url, PATIENT, 60)));
    const holds = stores.map((store) => store.open("job/1", 2, () => undefined));
    await Promise.all(holds.map((hold) => hold.join()));
    const all = { origin: 0, ticket: 1, target: -1, shared: true };
    await holds[0].acquire(all);
    proxies[1].leadTo(elsewhere.port);
    proxies[1].cut();
    const exclusive = holds[1].acquire({ origin: 1, ticket: 1, target: 1, shared: false });
    // The store answers in order, so by the end of this one it has heard Redis on the first.
    await holds[1].acquire({ origin: 1, ticket: 2, target: 3, shared: true });
    expect(await Promise.race([exclusive, sleep(1, "waiting")])).toBe("waiting");
    await holds[0].release(all);
    proxies[0].leadTo(elsewhere.port);
    proxies[0].cut();
    expect(await exclusive).toBe(false);
  });

  test("ends a last fence that Redis lost after the other shard had closed the window", async () => {
    const elsewhere = kept(await startRedis());
    const proxies = [kept(await startProxy(redis.port)), kept(await startProxy(redis.port))];
    const holds = [];
    for (const { url } of proxies)
      holds.push(kept(await RedisStore.connect(url, PATIENT, 60)).open("job/1", 2, () => undefined));
    await Promise.all(holds.map((hold) => hold.join()));
    const arrive = (rank) => holds[rank].arrive({ epoch: 0, rank, flags: 0, targets: [0], counts: [3] });
    const late = arrive(1);
    await holds[1].acquire({ origin: 1, ticket: 1, target: 1, shared: true });
    proxies[1].leadTo(elsewhere.port);
    proxies[1].cut();
    await arrive(0);
    await holds[0].close();
    proxies[0].leadTo(elsewhere.port);
    proxies[0].cut();
    await holds[1].acquire({ origin: 1, ticket: 2, target: 1, shared: true });
    expect((await late).counts).toEqual([6, 0]);
    await holds[1].close();
    expect(await elsewhere.call("DBSIZE")).toBe(0);
  });

  slowTest("fails with a clear error if its shards stay on different servers", async () => {
    const elsewhere = kept(await startRedis());
    const proxy = kept(await startProxy(redis.port));
    const shards = await shardsAt([redis.url, proxy.url], { ...PATIENT, redisTimeoutSeconds: 0.8 });
    const failures = await runWorld({ size: 2, shards }, async (world) => {
      const win = await world.allocateWindow(Int32Array, 1);
      await world.barrier();
      proxy.leadTo(elsewhere.port);
      proxy.cut();
      await world.barrier();
      return failureOf(win.fence());
    });
    for (const failure of failures) expect(failure).toMatch("has had no word from another shard");
  });

  slowTest("goes on after a suspension that outlasts the timeout and the keys", async () => {
    const body = `
      const win = await world.createWindow(new Int32Array(1));
      let isResumed = false, fences = 0;
      process.on("SIGCONT", () => (isResumed = true));
      for (let roundsLeft = 20; roundsLeft > 0; ) {
        await win.withLock(0, () => win.fetchAndOp(1, "sum", { target: 0 }));
        await win.fence();
        if (++fences === 5 && world.rank === 0) console.log("running");
        roundsLeft -= await world.allreduce(Number(isResumed), "min");
      }
      if (world.rank === 0) console.log(win.local[0] === 2 * fences);
      await win.free();`;
    const env = {
      RANKWIRE_REDIS: redis.url,
      RANKWIRE_REDIS_TIMEOUT_SECONDS: "2",
      RANKWIRE_REDIS_EXPIRY_SECONDS: "2",
    };
    const job = startJob(2, program(body), { flags: ["--window-replicas", "2"], env });
    await job.waitFor(/running/);
    job.child.kill("SIGTSTP");
    await eventually(async () => (await redis.call("KEYS", "*")).length === 0);
    await sleep(600);
    job.child.kill("SIGCONT");
    expect(await job.finished).toMatchObject({ code: 0, stdout: "running\ntrue\n", stderr: "" });
  });

  test("outlasts a Redis that is out of memory for a moment", async () => {
    const body = `
      const win = await world.createWindow(new Int32Array(1));
      let isMended = false;
      process.on("SIGUSR2", () => (isMended = true));
      console.log("running");
      do await win.fence();
      while (!isMended);
      await win.free();`;
    const job = startJob(1, program(body), { env: { RANKWIRE_REDIS: redis.url } });
    await job.waitFor(/running/);
    await redis.call("CONFIG", "SET", "maxmemory", 1);
    await eventually(async () => /errorstat_OOM/.test(await redis.call("INFO", "errorstats")));
    await redis.call("CONFIG", "SET", "maxmemory", 0);
    job.child.kill("SIGUSR2");
    expect((await job.finished).code).toBe(0);
  });

  slowTest("a shard is ready only while Redis takes its writes, and stays alive meanwhile", async () => {
    const env = { RANKWIRE_REDIS: redis.url, RANKWIRE_REDIS_TIMEOUT_SECONDS: "1" };
    const shard = startRankwire(["window", "--listen", "127.0.0.1:0"], { env });
    const [[, address]] = await shard.waitFor(/listening on (\S+)/);
    const becomes = (status) => eventually(async () => (await health(address)) === status, status);
    for (const [harm, mend, reason] of [
      [
        () => redis.call("REPLICAOF", "127.0.0.1", redis.port),
        () => redis.call("REPLICAOF", "NO", "ONE"),
        "READONLY",
      ],
      [redis.kill, redis.start, "ECONNREFUSED"],
      [
        () => redis.call("CONFIG", "SET", "maxmemory", 1),
        () => redis.call("CONFIG", "SET", "maxmemory", 0),
        "OOM",
      ],
    ]) {
      await becomes("SERVING");
      await harm();
      await shard.waitFor(new RegExp(`not ready: Redis at .*${reason}`));
      expect([await health(address), await health(address, "liveness")]).toEqual(["NOT_SERVING", "SERVING"]);
      await mend();
    }
    await becomes("SERVING");
    shard.child.kill();
    expect((await shard.finished).code).toBe(0);
  });
});
