// Jobs that lose a node, or wait for one. They need two nodes, and RANKWIRE_TEST_LINK: a program that cuts off the
// node RANKWIRE_TEST_LOST_NODE when it is given "link down", and mends it with "link up".
import { program } from "../support/launch";
import { execute, kubectl, Release, until } from "./cluster";

const { RANKWIRE_TEST_LINK, RANKWIRE_TEST_LOST_NODE: LOST = "second-node" } = process.env;

const link = (state: string) => execute(RANKWIRE_TEST_LINK, ["link", state]);
const HOST = "kubernetes.io/hostname";
const preferring = (operator: string) => ({
  affinity: {
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, preference: { matchExpressions: [{ key: HOST, operator, values: [LOST] }] } },
      ],
    },
  },
});
const spread = (name: string, whenUnsatisfiable: string) => [
  {
    ...{ maxSkew: 1, topologyKey: HOST, whenUnsatisfiable, nodeTaintsPolicy: "Honor" },
    labelSelector: {
      matchLabels: { "app.kubernetes.io/instance": name, "app.kubernetes.io/component": "rank" },
    },
  },
];

const FIRST_ATTEMPT_WAITS = program(`const window = await world.createWindow(new Int32Array(1));
  console.log("running");
  while (process.env.RANKWIRE_ATTEMPT === "0") await new Promise((wake) => setTimeout(wake, 500)).then(() => window.fence());
  await window.free();
  console.log("sum", await world.allreduce(1, "sum"));`);

const SURVIVES = program(`console.log("running");
  if (world.joined) return;
  while (world.failedRanks.length === 0) await new Promise((wake) => setTimeout(wake, 500));
  console.log("survivors", (await world.shrink()).size);`);

/** The logs of the pods that can be reached. */
async function reachableLogs(release: Release) {
  const pods = (await release.get("pods")).filter(({ spec }) => spec.nodeName !== LOST);
  return (await Promise.all(pods.map(({ metadata }) => kubectl("logs", metadata.name)))).join("");
}

describe("when a node is cut off", () => {
  const cases = {
    restart: { restarts: 1, services: "NotIn" },
    "restart-all": { restarts: 1, services: "In" },
    "no-restart": { restarts: 0, services: "NotIn" },
    tolerant: { faultTolerant: true, services: "In", program: SURVIVES },
  };
  const ends = {};

  beforeAll(async () => {
    const releases = [];
    for (const [name, { services, ...values }] of Object.entries(cases)) {
      const release = new Release(name);
      const placed = preferring(services);
      await release.apply({
        ...{
          ranks: 2,
          program: FIRST_ATTEMPT_WAITS,
          ...values,
          coordinator: placed,
          window: placed,
          redis: placed,
        },
        topologySpreadConstraints: spread(name, "DoNotSchedule"),
        env: { RANKWIRE_LEASE_SECONDS: 20 },
      });
      await release.waitForLog(/^running/, 2);
      const [coordinator] = await release.get("pods", "coordinator");
      expect(coordinator.spec.nodeName === LOST).toBe(services === "In");
      releases.push(release);
    }
    await link("down");
    const cutMs = Date.now();
    await Promise.all(
      releases.map(async (release) => {
        const outcome = await release.outcome(["SuccessCriteriaMet", "FailureTarget", "Complete", "Failed"]);
        ends[release.name] = {
          outcome,
          seconds: Math.round((Date.now() - cutMs) / 1000),
          logs: await reachableLogs(release),
        };
      }),
    );
    console.log(
      Object.entries(ends).map(([name, { outcome, seconds }]) => `${name}: ${outcome} after ${seconds} s`),
    );
  });

  afterAll(async () => {
    await link("up");
    await kubectl("wait", "--for=condition=Ready", `node/${LOST}`, "--timeout=120s");
  });

  test.each(["restart", "restart-all"])(
    "%s starts again on the other node, and names the lost one",
    (name) => {
      expect(ends[name]).toMatchObject({
        outcome: "SuccessCriteriaMet",
        logs: expect.stringMatching(/sum 2[^]*sum 2/),
      });
      expect(ends[name].logs).toContain(`node ${LOST}`);
    },
  );

  test("a job with no restart fails, and names the node", () => {
    expect(ends["no-restart"]).toMatchObject({
      outcome: "FailureTarget",
      logs: expect.stringContaining(`node ${LOST}`),
    });
  });

  test("a fault-tolerant job goes on at a new coordinator", () => {
    expect(ends["tolerant"]).toMatchObject({
      outcome: "SuccessCriteriaMet",
      logs: expect.stringContaining("survivors 1"),
    });
  });
});

test("ranks wait for one that stays Pending, say for whom, and end once at the deadline", async () => {
  const release = new Release("pending");
  const [{ labelSelector }] = spread("pending", "");
  await release.apply({
    ...{ ranks: 3, restarts: 1, program: program(""), window: { replicas: 0 }, activeDeadlineSeconds: 60 },
    affinity: {
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: HOST }],
      },
    },
    env: { RANKWIRE_JOIN_TIMEOUT_SECONDS: 10 },
  });
  await release.waitForLog(/^rankwire: waiting for ranks? [\d, ]+ to start/, 1);
  expect(await release.outcome()).toBe("Failed");
  const [{ status }] = await release.get("jobs");
  expect(status.conditions.at(-1).reason).toBe("DeadlineExceeded");
  await until("the pods are gone", async () => (await release.rankPods()).length === 0);
  expect(await release.logs("coordinator")).not.toContain("restart");
});
