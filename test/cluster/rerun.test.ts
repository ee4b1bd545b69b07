// A job that is cut short and runs again, and other releases in its namespace.
import { program } from "../support/launch";
import { create, execute, imageValues, kubectl, NAMESPACE, Release, until } from "./cluster";

const again = new Release("again");
const project = new Release("project");

// Rank 0 ends up holding a lock and a written window, with a message to it that it never receives.
const HOLDER = program(`const window = await world.allocateWindow(Int32Array, 1);
  if (world.rank === 1) await world.send(process.env.RANKWIRE_HOST_NAME, { dest: 0 });
  if (world.rank === 1) await world.send("left over", { dest: 0 });
  if (world.rank === 0) {
    const { data } = await world.recv();
    await window.lock(1);
    console.log("found", await window.fetchAndOp(7, "sum", { target: 1 }), "and heard from", data);
  }
  setInterval(() => undefined, 1000);
  await world.recv({ tag: 9 });`);
const values = { ranks: 2, program: HOLDER, window: { replicas: 2 } };

async function redisKeys() {
  const ask = `const redis = new (require("ioredis"))(process.env.RANKWIRE_REDIS);
    redis.keys("*").then((keys) => { console.log(JSON.stringify(keys)); redis.disconnect(); });`;
  return JSON.parse(await kubectl("exec", "service/again-window", "--", "node", "-e", ask));
}

/** Resolves with the job's keys in Redis. */
async function runUntilHolding() {
  await again.apply(values);
  const [line] = await again.waitForLog(/^found .*/, 1);
  expect(line).toBe(`found 0 and heard from ${(await again.rankPods())[1]}`);
  const keys = await redisKeys();
  expect(keys).not.toEqual([]);
  return keys;
}

test("a job that is deleted and run again under its name sees nothing of the first run", async () => {
  const firstKeys = await runUntilHolding();
  const [{ metadata }] = await again.get("jobs");
  await kubectl("delete", "job", metadata.name, "--cascade=foreground");
  await until("Redis is empty", async () => (await redisKeys()).length === 0);

  const secondKeys = await runUntilHolding();
  expect((await again.get("jobs"))[0].metadata.name).toBe(metadata.name);
  expect(secondKeys.filter((key) => firstKeys.includes(key))).toEqual([]);
});

test("beside it, a derived image reads a volume, and a restart resumes from the checkpoint", async () => {
  // A folder of the node stands in for shared storage, as a cluster may have no storage class.
  const shared = { storageClassName: "", accessModes: ["ReadWriteOnce"] };
  const storage = { storage: "1Mi" };
  const volume = { ...shared, capacity: storage, hostPath: { path: "/tmp" } };
  const claim = { ...shared, volumeName: NAMESPACE, resources: { requests: storage } };
  const { uid } = JSON.parse(await kubectl("get", "namespace", NAMESPACE, "--output=json")).metadata;
  const ownerReferences = [{ apiVersion: "v1", kind: "Namespace", name: NAMESPACE, uid }];
  const items = [
    { kind: "PersistentVolume", metadata: { name: NAMESPACE, ownerReferences }, spec: volume },
    { kind: "PersistentVolumeClaim", metadata: { name: "saved" }, spec: claim },
    { kind: "ConfigMap", metadata: { name: "texts" }, data: { "0.txt": "one two", "1.txt": "3 4 5" } },
  ];
  await create({
    apiVersion: "v1",
    kind: "List",
    items: items.map((item) => ({ apiVersion: "v1", ...item })),
  });
  const [{ spec }] = await again.get("pods");

  await project.apply({
    ranks: 2,
    image: imageValues(process.env.RANKWIRE_TEST_PROJECT_IMAGE ?? "rankwire-project:test"),
    programPath: "/project/src/main.ts",
    args: [`/saved/${NAMESPACE}`],
    restarts: 1,
    redis: { existingSecret: "again-rankwire", existingSecretKey: "redis-url" },
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            { matchFields: [{ key: "metadata.name", operator: "In", values: [spec.nodeName] }] },
          ],
        },
      },
    },
    extraVolumes: [
      { name: "texts", configMap: { name: "texts" } },
      { name: "saved", persistentVolumeClaim: { claimName: "saved" } },
    ],
    extraVolumeMounts: ["texts", "saved"].map((name) => ({ name, mountPath: `/${name}` })),
  });
  expect(await project.outcome()).toBe("Complete");
  expect(await project.logs()).toContain("COUNTED 5 WORDS");
  expect(await project.logs("coordinator")).toContain("the first run fails");
  expect((await again.get("jobs"))[0].status.active).toBe(2);
});

test("an evicted rank stops all, and the cause names rank and pod after the pod is gone", async () => {
  const [, name] = await again.rankPods();
  const eviction = JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } });
  const path = `/api/v1/namespaces/${NAMESPACE}/pods/${name}/eviction`;
  await execute("kubectl", ["create", "--raw", path, "--filename=-"], eviction);

  expect(await again.outcome()).toBe("Failed");
  await until("the pod is gone", async () => !(await again.rankPods()).includes(name));
  expect(await again.logs()).toContain(`rank 1 on ${name}`);
  expect(await again.logs("coordinator")).toContain(`rank 1 on ${name}`);
});

test("the benchmark runs from the image", async () => {
  await again.apply({
    ranks: 2,
    programPath: "/app/dist/cli/bench/program.js",
    args: ["allreduce:8", "--json"],
    // On a crowded node, a rank that polls uses up its share of the cores.
    env: { RANKWIRE_POLL_SECONDS: 0 },
  });
  expect(await again.outcome()).toBe("Complete");
  expect(JSON.parse(await again.output())).toEqual({ case: "allreduce:8", microseconds: expect.any(Number) });
});
