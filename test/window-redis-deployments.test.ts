// Windows on each way of running Redis, as a user that has only the rights that the manual lists.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RedisStore } from "../services/window/stores/redis/store";
import { contend } from "./support/contention";
import { slowTest } from "./support/depth";
import { eventually, ROOT } from "./support/launch";
import { describeWith } from "./support/programs";
import { describeWithRedis, freePort, startRedis } from "./support/redis";
import { startShards } from "./support/windows";

const MANUAL = readFileSync(join(ROOT, "docs/windows.md"), "utf8");
const RIGHTS = /^ACL SETUSER rankwire on >PASSWORD (.+)$/m.exec(MANUAL)[1];
const USER = "rankwire:s3cret";
const CONFIG = [`user rankwire on >s3cret ${RIGHTS}`, "repl-diskless-sync-delay 0"];
const TIMES = { redisTimeoutSeconds: 900, redisExpirySeconds: 2 };

let cleanups;
beforeEach(() => (cleanups = []));
afterEach(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

async function startServer(config = [], { program = "redis-server", flags = [] } = {}) {
  const server = await startRedis((port) => ["--port", `${port}`, ...flags], { program, config });
  cleanups.push(server.stop);
  return server;
}

/** A job on two shards, which must go on after each of the `harms`. */
async function contendAt(url, harms) {
  const shards = await startShards(2, { redis: url, ...TIMES });
  cleanups.push(shards.close);
  await contend(shards, 0, async (calls) => {
    for (const harm of harms) await calls(20).then(harm);
    await calls(20);
  });
}

const isInSync = async (replica) => /master_link_status:up/.test(await replica.call("INFO", "replication"));
const addressesOf = (servers) => servers.map(({ port }) => `127.0.0.1:${port}`).join(",");

async function outlivesRestart(program) {
  const server = await startServer(CONFIG, { program });
  await contendAt(`redis://${USER}@${addressesOf([server])}/3`, [() => server.kill().then(server.start)]);
  expect(await server.call("ACL", "LOG")).toEqual([]);
}

describeWithRedis("a job on Redis", () => {
  test("needs no right beyond the manual's", () => outlivesRestart("redis-server"));

  test.each([
    "+eval",
    "+subscribe",
    "+publish",
    "+hset",
    "+hget",
    "+hgetall",
    "+pexpire",
    "+del",
    "+evalsha",
  ])("is refused at the start without %s", async (right) => {
    const server = await startServer([`user rankwire on >s3cret ${RIGHTS} -${right.slice(1)}`]);
    const connecting = RedisStore.connect(`redis://${USER}@${addressesOf([server])}`, TIMES, 60);
    await expect(connecting).rejects.toThrow(/refused us \(.*(NOPERM|can't run this command)/);
  });

  slowTest("follows the Sentinels when they replace a primary that was killed", async () => {
    const primary = await startServer(CONFIG);
    const replica = await startServer([...CONFIG, `replicaof 127.0.0.1 ${primary.port}`]);
    await eventually(() => isInSync(replica));
    const sentinel = await startServer(
      [
        `sentinel monitor main 127.0.0.1 ${primary.port} 1`,
        "sentinel down-after-milliseconds main 1000",
        "sentinel failover-timeout main 3000",
        "user watcher on >w4tch &* +@all",
      ],
      { flags: ["--sentinel"] },
    );
    await eventually(async () => (await sentinel.call("SENTINEL", "REPLICAS", "main"))[0]?.includes("ok"));
    const login = "sentinelUsername=watcher&sentinelPassword=w4tch";
    await contendAt(`redis+sentinel://${USER}@${addressesOf([sentinel])}/main/2?${login}`, [primary.kill]);
    expect(await replica.call("INFO", "commandstats")).toMatch("cmdstat_evalsha");
    expect(await replica.call("ACL", "LOG")).toEqual([]);
  });

  describe("Cluster", () => {
    async function startNode() {
      const busPort = await freePort();
      const lines = ["cluster-enabled yes", `cluster-port ${busPort}`, "cluster-node-timeout 1000"];
      const node = await startServer([...CONFIG, ...lines]);
      return { ...node, id: await node.call("CLUSTER", "MYID"), busPort };
    }

    /** Three primaries. The first has all slots but two, and so the job's window, and the fourth node is its replica. */
    async function startCluster() {
      const nodes = [await startNode(), await startNode(), await startNode(), await startNode()];
      const slots = [
        [2, 16383],
        [0, 0],
        [1, 1],
      ];
      for (const [index, range] of slots.entries()) {
        await nodes[index].call("CLUSTER", "SET-CONFIG-EPOCH", index + 1);
        await nodes[index].call("CLUSTER", "ADDSLOTSRANGE", ...range);
      }
      const everyNode = (check) =>
        eventually(async () => (await Promise.all(nodes.map(check))).every(Boolean));
      for (const [index, node] of nodes.entries())
        for (const { port, busPort } of nodes.slice(0, index))
          await node.call("CLUSTER", "MEET", "127.0.0.1", port, busPort);
      await eventually(async () => (await nodes[3].call("CLUSTER", "NODES")).includes(nodes[0].id));
      await nodes[3].call("CLUSTER", "REPLICATE", nodes[0].id);
      await eventually(() => isInSync(nodes[3]));
      await everyNode(async (node) => (await node.call("CLUSTER", "NODES")).includes(`slave ${nodes[0].id}`));
      await everyNode(async (node) => (await node.call("CLUSTER", "INFO")).includes("cluster_state:ok"));
      return nodes;
    }

    slowTest("outlives a primary that is killed, and a window's slot that moves", async () => {
      const [primary, second, third, replica] = await startCluster();
      const moveWindow = async () => {
        const key = await eventually(async () => (await replica.call("KEYS", "rankwire:*/*"))[0]);
        const slot = await replica.call("CLUSTER", "KEYSLOT", key);
        await second.call("CLUSTER", "SETSLOT", slot, "IMPORTING", replica.id);
        await replica.call("CLUSTER", "SETSLOT", slot, "MIGRATING", second.id);
        await replica.call("MIGRATE", "127.0.0.1", second.port, key, 0, 60_000);
        await eventually(async () => /cmdstat_asking/.test(await second.call("INFO", "commandstats")));
        for (const node of [second, replica, third])
          await node.call("CLUSTER", "SETSLOT", slot, "NODE", second.id);
      };
      await contendAt(`redis+cluster://${USER}@${addressesOf([primary, second])}`, [
        primary.kill,
        moveWindow,
      ]);
      for (const node of [second, third, replica]) expect(await node.call("ACL", "LOG")).toEqual([]);

      const plain = RedisStore.connect(`redis://${USER}@${addressesOf([third])}`, TIMES, 60);
      await expect(plain).rejects.toThrow("it is a Cluster, so write redis+cluster://");
    });
  });
});

const describeWithValkey = describeWith("valkey-server", ["valkey-server", "--version"], "from conda-forge");
describeWithValkey("a job on Valkey", () => {
  test("outlives a restart, with the manual's rights", () => outlivesRestart("valkey-server"));
});
