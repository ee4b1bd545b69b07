// What the chart renders. test/cluster/ runs it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { ROOT, startProcess } from "./support/launch";
import { describeWith } from "./support/programs";

const describeChart = describeWith("Helm", ["helm", "version"], "conda-forge's kubernetes-helm");

const helm = (args, values) =>
  startProcess("helm", [...args, "--values=-"], { input: JSON.stringify(values) }).finished;

async function render(values, release = "demo") {
  const { stdout, stderr } = await helm(["template", release, "helm"], values);
  expect(stderr).toBe("");
  const all = loadAll(stdout).filter(Boolean);
  const of = (component) =>
    all.filter(({ metadata }) => metadata.labels["app.kubernetes.io/component"] === component);
  const workload = (component) => of(component).find(({ spec }) => spec?.template);
  const pod = (component) => workload(component).spec.template.spec;
  return { all, of, workload, pod, env: (component) => environmentOf(pod(component).containers[0]) };
}

function environmentOf({ env }) {
  expect(new Set(env.map(({ name }) => name)).size).toBe(env.length);
  return Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));
}

const PROGRAM = { program: "console.log(1);" };
const EVERYTHING = {
  tls: { existingSecret: "tls", mutual: true },
  jaeger: { enabled: true },
  metrics: { enabled: true },
  networkPolicy: { enabled: true, allowFrom: [{ namespaceSelector: {} }] },
  extraContainers: [{ name: "client" }],
};

describeChart("the chart", () => {
  test.each([
    ["waiting ranks", EVERYTHING],
    ["a program", { ...EVERYTHING, ...PROGRAM }],
  ])("passes helm lint with every part on, for %s", async (_, values) => {
    expect(await helm(["lint", "--strict", "helm"], values)).toMatchObject({ code: 0 });
    const { all } = await render(values);
    const pods = all.flatMap(({ kind, spec }) => (kind === "Pod" ? spec : (spec?.template?.spec ?? [])));
    expect(pods).toHaveLength(6);
    for (const { securityContext, containers } of pods) {
      expect(securityContext.runAsNonRoot).toBe(true);
      expect(containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
    }
  });

  test("agrees with the package and Compose on the version and the command", async () => {
    const { version, bin } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    const { pod } = await render({});
    expect(pod("rank").containers[0]).toMatchObject({
      image: `docker.io/library/rankwire:${version}`,
      command: ["node", `/app/${bin.rankwire}`, "rank"],
    });
    expect(readFileSync(join(ROOT, "docker-compose.yml"), "utf8")).toContain(`rankwire:${version}`);
  });

  test.each([
    [{ ranks: 0 }, /ranks/],
    [{ rank: 4 }, /'rank'|rank is not allowed/],
    [{ window: { replicas: "two" } }, /window.replicas/],
    [{ image: { pullPolicy: "never" } }, /image.pullPolicy/],
    [{ redis: { url: "redis.example:6379" } }, /redis.url/],
    [{ tls: null }, /'tls'|tls is required/],
    [{ terminationGracePeriodSeconds: null }, /terminationGracePeriodSeconds/],
    [{ env: { A: { from: "x" } } }, /env.A/],
    [{ env: { RANKWIRE_SIZE: 3 } }, /the chart sets RANKWIRE_SIZE/],
    [{ ...PROGRAM, programPath: "/a.ts" }, /program or programPath, not both/],
    [{ program: "heat.ts" }, /--set-file/],
    [{ program: "/".repeat(500_001) }, /over 500,000 bytes/],
    [{ args: ["a"] }, /args needs a program/],
    [{ ranksPerProcess: 2 }, /ranksPerProcess needs a program/],
    [{ activeDeadlineSeconds: 60 }, /activeDeadlineSeconds needs a program/],
    [{ otlp: { hostPort: 4318, endpoint: "http://a" } }, /only one of/],
    [{ tls: { mutual: true } }, /tls.mutual needs/],
    [{ ...PROGRAM, client: { command: ["a"] } }, /program or client.command, not both/],
    [{ client: { image: "python" } }, /need client.command/],
    [{ client: { command: "python3 a.py" } }, /client.command/],
    [{ client: { command: ["a"] }, args: ["b"] }, /set client.args/],
    [{ client: { command: ["a"] }, ranksPerProcess: 2 }, /drop ranksPerProcess/],
    [{ podLabels: { "app.kubernetes.io/instance": "x" } }, /podLabels/],
  ])("refuses a wrong value by name (%#)", async (values, message) => {
    const expected = { code: 1, stderr: expect.stringMatching(message) };
    expect(await helm(["template", "demo", "helm"], values)).toMatchObject(expected);
  });

  test("refuses a Kubernetes that would drop its fields, and takes a vendor's build", async () => {
    const on = (version) => helm(["template", "demo", "helm", `--kube-version=${version}`], {});
    expect(await on("1.28.9")).toMatchObject({ code: 1, stderr: expect.stringContaining("kubeVersion") });
    expect(await on("1.29.0-gke.1")).toMatchObject({ code: 0 });
  });

  test("does not show the password of a Redis URL that it refuses", async () => {
    const { stderr } = await helm(["template", "demo", "helm"], { redis: { url: ":hunter2@cache" } });
    expect(stderr).toContain("redis.url");
    expect(stderr).not.toContain("hunter2");
  });

  test("takes null, or a key with nothing under it, as none", async () => {
    const names = ["program", "podLabels", "podAnnotations", "workloadLabels", "securityContext"];
    const cleared = Object.fromEntries(names.map((name) => [name, null]));
    const { workload } = await render({ ...cleared, extraContainers: [{ name: "client" }] });
    expect(workload("rank").kind).toBe("StatefulSet");
  });

  test("writes numbers and booleans as text, and keeps text as it is", async () => {
    const given = [0, false, 1e7, "<no value> {{ . }}\r\n"];
    const texts = ["0", "false", "10000000", given[3]];
    const env = given.map((value, index) => ({ name: `V${index}`, value }));
    const { pod, workload } = await render({
      ...PROGRAM,
      args: given,
      env,
      podAnnotations: { note: given[3] },
      extraContainers: [{ name: "client", command: given, args: ["$(RANKWIRE_RANK)", ...given], env }],
    });
    const { containers } = pod("rank");
    for (const container of containers) {
      expect(container.command.slice(-4)).toEqual(texts);
      expect(container.env.slice(-4).map(({ value }) => value)).toEqual(texts);
    }
    expect(containers[1].args).toEqual(["$(RANKWIRE_RANK)", ...texts]);
    expect(workload("rank").spec.template.metadata.annotations.note).toBe(given[3]);
  });

  test("names a new generation when the job changes, and only then", async () => {
    const changes = [
      {},
      { networkPolicy: { enabled: true } },
      { ranks: 5 },
      { program: "2;" },
      { args: [1] },
    ];
    const renderings = await Promise.all(changes.map((change) => render({ ...PROGRAM, ...change })));
    const [first, ...others] = renderings.map(({ workload }) => workload("rank").metadata.name);
    expect(others.map((name) => name === first)).toEqual([true, false, false, false]);
  });

  test("gives valid and distinct names for any release name", async () => {
    const releases = ["a".repeat(36), `${"a".repeat(52)}b`, `${"a".repeat(52)}c`, "1.2", "1-2", "true"];
    const renderings = await Promise.all(releases.map((release) => render({ ranks: 1 }, release)));
    const objects = renderings.flatMap(({ all }) => all);
    for (const { kind, metadata } of objects) {
      expect(metadata.name).toMatch(/^[a-z][-a-z0-9]*$/);
      // A StatefulSet's pods have a label that is its name and 11 more characters.
      expect(metadata.name.length).toBeLessThanOrEqual(kind === "StatefulSet" ? 52 : 63);
    }
    expect(new Set(objects.map(({ kind, metadata }) => kind + metadata.name)).size).toBe(objects.length);
  });

  test("passes env in either form, and only settings and tracing beyond the ranks", async () => {
    const valueFrom = { secretKeyRef: { name: "s", key: "k" } };
    const list = [
      { name: "PASSWORD", valueFrom },
      { name: "RANKWIRE_LOG_JSON", value: "1" },
    ];
    for (const given of [list, { PASSWORD: { valueFrom }, RANKWIRE_LOG_JSON: 1 }]) {
      const { env } = await render({ env: given });
      expect(env("rank")).toMatchObject({ PASSWORD: valueFrom, RANKWIRE_LOG_JSON: "1" });
      expect(env("window").RANKWIRE_LOG_JSON).toBe("1");
      expect(env("coordinator")).not.toHaveProperty("PASSWORD");
    }
  });

  test.each(["redis+sentinel://a:26379,b:26379/main", "rediss+cluster://a,b"])("takes %s", async (url) => {
    const { of } = await render({ redis: { url }, token: { existingSecret: "mine" } });
    expect(of("access")[0].data).toEqual({ "redis-url": btoa(url) });
  });

  test("adds the profile's variables to a list of the user's", async () => {
    const { env } = await render({ env: [{ name: "MINE", value: "x" }], profile: { path: "/tmp/p" } });
    const profile = { RANKWIRE_PROFILE_FOLDER: "/tmp/p", RANKWIRE_PROFILE_SAMPLES: "0" };
    expect([env("rank"), env("window")]).toMatchObject([{ MINE: "x", ...profile }, profile]);
  });

  test("uses an outside Redis, token and collector, and keeps the URL's password in a Secret", async () => {
    const url = "rediss://:hunter2@cache:6380";
    const otlp = { endpoint: "http://collector:4318" };
    const { all, of, env } = await render({ redis: { url }, token: { existingSecret: "mine" }, otlp });
    expect(of("redis")).toEqual([]);
    expect(of("access")[0].data).toEqual({ "redis-url": btoa(url) });
    expect(JSON.stringify(all)).not.toContain("hunter2");
    for (const component of ["rank", "coordinator", "window"]) {
      expect(env(component)).toMatchObject({
        RANKWIRE_TOKEN: { secretKeyRef: { name: "mine", key: "token" } },
        OTEL_EXPORTER_OTLP_ENDPOINT: otlp.endpoint,
      });
    }
  });

  test("places pods, and carries what gang schedulers read", async () => {
    const placement = {
      schedulerName: "volcano",
      tolerations: [{ key: "spot" }],
      nodeSelector: { pool: "big" },
    };
    const { workload, pod } = await render({
      ...PROGRAM,
      ...placement,
      podLabels: { size: 4 },
      podAnnotations: { "scheduling.k8s.io/group-name": "demo" },
      workloadLabels: { "kueue.x-k8s.io/queue-name": "lab" },
      redis: { nodeSelector: { pool: "small" } },
    });
    expect(workload("rank").metadata.labels["kueue.x-k8s.io/queue-name"]).toBe("lab");
    expect(workload("rank").spec.template).toMatchObject({
      metadata: { labels: { size: "4" }, annotations: { "scheduling.k8s.io/group-name": "demo" } },
      spec: { ...placement, tolerations: expect.arrayContaining(placement.tolerations) },
    });
    expect([pod("window").nodeSelector.pool, pod("redis").nodeSelector.pool]).toEqual(["big", "small"]);
  });

  test("makes a client the program of a Job, with the user's variables and volumes", async () => {
    const { workload, pod } = await render({
      client: { image: "python", command: ["python3", "-u"], args: ["$(A)", 1e7] },
      env: { A: "b" },
      outputPath: "/out",
      extraVolumes: [{ name: "data", emptyDir: {} }],
      extraVolumeMounts: [{ name: "data", mountPath: "/data" }],
      extraContainers: [{ name: "sidecar", restartPolicy: "Always" }],
    });
    const { containers, initContainers } = pod("rank");
    expect(workload("rank").kind).toBe("Job");
    expect(containers[0].command.slice(2)).toEqual([
      "rank",
      "--exec",
      "--",
      "python3",
      "-u",
      "$$(A)",
      "10000000",
    ]);
    expect(initContainers.map(({ name }) => name)).toEqual(["sidecar", "client-agent", "client"]);
    expect(initContainers[2]).toMatchObject({ image: "python", restartPolicy: "Always" });
    expect(initContainers[2].volumeMounts).toContainEqual({ name: "data", mountPath: "/data" });
    expect(initContainers[2].volumeMounts).toContainEqual({ name: "rankwire-output", mountPath: "/out" });
    expect(environmentOf(initContainers[2]).A).toBe("b");
  });

  test("lets an extra container override what it is given, or be a sidecar", async () => {
    const { pod } = await render({
      extraContainers: [
        { name: "own", image: "python", env: [{ name: "RANKWIRE_ADDRESS", value: "elsewhere:1" }] },
        { name: "sidecar", restartPolicy: "Always" },
      ],
    });
    const { containers, initContainers } = pod("rank");
    expect(containers[1].image).toBe("python");
    expect(environmentOf(containers[1]).RANKWIRE_ADDRESS).toBe("elsewhere:1");
    expect(environmentOf(initContainers[0]).RANKWIRE_ADDRESS).toBe("127.0.0.1:7000");
  });

  test("replaces pods on a lost node soon, unless the user's tolerations say otherwise", async () => {
    const own = { key: "node.kubernetes.io/unreachable", operator: "Exists", tolerationSeconds: 600 };
    const { workload, pod } = await render({ ...PROGRAM, restarts: 2, coordinator: { tolerations: [own] } });
    expect(workload("rank").spec).toMatchObject({
      backoffLimitPerIndex: 2,
      podReplacementPolicy: "TerminatingOrFailed",
    });
    expect(workload("window").kind).toBe("Deployment");
    const seconds = (component) =>
      pod(component).tolerations.map(({ tolerationSeconds }) => tolerationSeconds);
    expect(["rank", "window", "redis", "coordinator"].map(seconds)).toEqual([
      [30, 30],
      [30, 30],
      [30, 30],
      [600, 30],
    ]);
  });

  test("takes limits for the job, leaves out the window service, and sets up the ranks' container", async () => {
    const limits = { activeDeadlineSeconds: 60, ttlSecondsAfterFinished: 0 };
    const container = { workingDir: "/tmp", envFrom: [{ secretRef: { name: "keys" } }] };
    const { of, workload, pod } = await render({
      ...{ ...PROGRAM, ...limits, ...container },
      env: { RANKWIRE_FAULT_TOLERANT: true },
      window: { replicas: 0 },
      initContainers: [{ name: "fetch", command: ["true"] }],
      extraContainers: [{ name: "proxy", restartPolicy: "Always" }],
    });
    expect(workload("rank").spec).toMatchObject({ ...limits, backoffLimitPerIndex: 3 });
    expect(pod("rank")).toMatchObject({
      containers: [container],
      initContainers: [{ name: "proxy" }, { name: "fetch" }],
    });
    expect([...of("window"), ...of("redis")]).toEqual([]);
  });

  test("marks every pod, guards ranks and shards, and shows Prometheus each rank of a pod", async () => {
    const marks = { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" };
    const { all, workload, pod } = await render({
      ...{ ...PROGRAM, ...EVERYTHING, ranks: 5, ranksPerProcess: 3, commonPodLabels: { team: 7 } },
      commonPodAnnotations: marks,
      disruptionBudget: { enabled: true },
      metrics: { enabled: true, podMonitor: { enabled: true } },
    });
    const pods = all.flatMap((one) => (one.kind === "Pod" ? one : (one.spec?.template ?? [])));
    expect(pods).toMatchObject(
      new Array(6).fill({ metadata: { labels: { team: "7" }, annotations: marks } }),
    );
    const specsOf = (wanted) => all.filter(({ kind }) => kind === wanted).map(({ spec }) => spec);
    expect(specsOf("PodDisruptionBudget").map(({ minAvailable }) => minAvailable)).toEqual([2, 1]);
    const { ports } = pod("rank").containers[0];
    expect(ports.map(({ containerPort }) => containerPort)).toEqual([9464, 9465, 9466]);
    expect(specsOf("PodMonitor")[0].podMetricsEndpoints).toEqual(ports.map(({ name }) => ({ port: name })));
    const scrape = (component) =>
      ["scrape", "port"].map(
        (key) => workload(component).spec.template.metadata.annotations[`prometheus.io/${key}`],
      );
    expect(["rank", "window"].map(scrape)).toEqual([
      ["true", undefined],
      ["true", "9464"],
    ]);
  });

  test("expands a variable only where it is asked to, after those that it may name", async () => {
    const { env } = await render({ otlp: { hostPort: 4318 }, env: { A: { expand: "$(B)" }, B: "$(C)" } });
    expect(Object.entries(env("rank")).slice(-4)).toEqual([
      ["RANKWIRE_NODE_IP", { fieldRef: { fieldPath: "status.hostIP" } }],
      ["OTEL_EXPORTER_OTLP_ENDPOINT", "http://$(RANKWIRE_NODE_IP):4318"],
      ["B", "$$(C)"],
      ["A", "$(B)"],
    ]);
  });

  test("has a NetworkPolicy that covers and admits the release's pods, and no other's", async () => {
    const { all } = await render(EVERYTHING);
    const { spec } = all.find(({ kind }) => kind === "NetworkPolicy");
    expect(spec.ingress[0]).toEqual({ from: [{ podSelector: spec.podSelector }] });
    expect(spec.podSelector.matchLabels["app.kubernetes.io/instance"]).toBe("demo");
    for (const { metadata } of all.flatMap((one) => (one.kind === "Pod" ? one : (one.spec?.template ?? []))))
      expect(metadata.labels).toMatchObject(spec.podSelector.matchLabels);
    expect(spec.ingress[1].ports.map(({ port }) => port)).toEqual([7000, 9464, 16686]);
  });
});
