// One release with no program, through its life. Each test starts where the one before ended.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../support/launch";
import { execute, helm, kubectl, NAMESPACE, Release, until } from "./cluster";
import { JAEGER_V1_COMMAND, JAEGER_V1_IMAGE, zipkinEnvironment } from "./jaeger-v1";

const demo = new Release("demo");
const client = {
  name: "client",
  command: ["node", "-e", readFileSync(join(__dirname, "client.cjs"), "utf8")],
};
const tracing = JAEGER_V1_IMAGE
  ? {
      jaeger: { enabled: true, image: JAEGER_V1_IMAGE, command: JAEGER_V1_COMMAND },
      env: zipkinEnvironment("demo-jaeger"),
    }
  : { jaeger: { enabled: true } };

const token = () => kubectl("get", "secret", "demo-rankwire", "--output=jsonpath={.data.token}");
const status = () => kubectl("exec", "deployment/demo-coordinator", "--", "rankwire", "status");

test("a client beside each rank is given its address and token", async () => {
  await demo.apply({ ranks: 2, extraContainers: [client], ...tracing }, "--wait");
  await demo.waitForLog(/^sum 3$/, 2, "client");
  const shown = await status();
  for (const pod of await demo.rankPods()) expect(shown).toContain(pod);
});

test("a deleted rank fails the calls in flight by name, and the world forms again", async () => {
  const pods = await demo.rankPods();
  await kubectl("delete", "pod", pods[1]);
  expect(await demo.waitForLog(/^in flight: .*/, 1, "client")).toEqual([
    expect.stringMatching(new RegExp(`MPI_ERR_PROC_FAILED.*rank 1 on ${pods[1]}`)),
  ]);
  await demo.waitForLog(/^sum 3$/, 3, "client");
  expect(await demo.rankPods()).toEqual(pods);
});

test("the trace reaches Jaeger", async () => {
  const path = `/api/v1/namespaces/${NAMESPACE}/services/demo-jaeger:page/proxy/api/traces?service=rankwire-rank`;
  await until("Jaeger has an allreduce", async () => /allreduce/i.test(await kubectl("get", "--raw", path)));
});

test("the world outlives a deleted coordinator", async () => {
  await kubectl("delete", "pod", demo.selector("coordinator"));
  await until("the ranks are back", async () => (await demo.logs("coordinator")).includes("have come back"));
  expect(await status()).toMatch(/: running, 2 ranks/);
  expect(await demo.logs("rank", "client")).not.toContain("coordinator");
});

test("an upgrade to three ranks and mutual TLS keeps the token, and passes helm test", async () => {
  const [cert, key] = ["tls.crt", "tls.key"].map((name) => join(scratchFolder(), name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=rankwire";
  await execute("openssl", [
    ...request.split(" "),
    ...["-addext", "subjectAltName=DNS:rankwire", "-out", cert, "-keyout", key],
  ]);
  await kubectl("create", "secret", "generic", "tls", `--from-file=${cert},${key},ca.crt=${cert}`);
  const before = await token();
  expect(atob(before)).toHaveLength(40);

  await demo.apply({ ranks: 3, tls: { existingSecret: "tls", mutual: true } }, "--wait");
  expect(await token()).toBe(before);
  expect(await demo.test()).toEqual({ code: 0, output: expect.stringContaining("on 3 ranks gave 6") });
  expect(await status()).toContain((await demo.rankPods())[2]);
});

test("uninstall leaves nothing behind", async () => {
  await helm("uninstall", "demo");
  const kinds = "all,configmaps,secrets,controllerrevisions,endpointslices,networkpolicies";
  await until("all is gone", async () => !(await kubectl("get", kinds, "--output=name")).includes("demo"));
});
