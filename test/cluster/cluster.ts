// Releases on the current kubectl context. Each test file has a namespace of its own, which enforces the
// "restricted" Pod Security Standard, and which goes when the file ends.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT, startProcess } from "../support/launch";

const PATIENCE_MS = 240_000;
jest.setTimeout(2 * PATIENCE_MS);

export const NAMESPACE = `rankwire-test-${randomBytes(4).toString("hex")}`;

export function imageValues(reference: string) {
  const [, repository, tag] = /^(.*):([^:]+)$/.exec(reference)!;
  return { repository, tag };
}

const { RANKWIRE_TEST_IMAGE, RANKWIRE_TEST_REDIS_IMAGE } = process.env;
/** Several releases must fit on two cores. */
const resources = { requests: { cpu: "50m" } };

export async function execute(command: string, args: string[], input?: string) {
  const { code, stdout, stderr } = await startProcess(command, args, { input }).finished;
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

export const kubectl = (...args: string[]) => execute("kubectl", ["--namespace", NAMESPACE, ...args]);
export const helm = (...args: string[]) => execute("helm", ["--namespace", NAMESPACE, ...args]);

export function create(manifest) {
  return execute("kubectl", ["--namespace", NAMESPACE, "create", "--filename=-"], JSON.stringify(manifest));
}

/** Polls until `check` gives something truthy, slowly enough to leave the cluster its cores. */
export async function until(what: string, check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(1000)) {
    const result = await check();
    if (result) return result;
  }
  const events = await kubectl("get", "events", "--field-selector=type=Warning");
  throw new Error(`Gave up waiting until ${what}\n${await kubectl("get", "pods")}${events}`);
}

export class Release {
  generation = "";

  constructor(readonly name: string) {}

  /** Installs or upgrades. */
  async apply(values, ...flags: string[]) {
    const all = {
      image: RANKWIRE_TEST_IMAGE ? imageValues(RANKWIRE_TEST_IMAGE) : {},
      resources,
      ...values,
      // On a crowded node a pod can starve for longer than the default.
      env: { RANKWIRE_LEASE_SECONDS: 120, ...values.env },
      redis: { ...(RANKWIRE_TEST_REDIS_IMAGE && { image: RANKWIRE_TEST_REDIS_IMAGE }), ...values.redis },
    };
    const command = ["upgrade", "--install", this.name, join(ROOT, "helm"), "--values=-", ...flags];
    const notes = await execute("helm", ["--namespace", NAMESPACE, ...command], JSON.stringify(all));
    this.generation = /-rank-([0-9a-f]{8})/.exec(notes)![1];
  }

  selector(component: string) {
    return `--selector=app.kubernetes.io/instance=${this.name},app.kubernetes.io/component=${component}`;
  }

  async get(kind: string, component = "rank") {
    return JSON.parse(await kubectl("get", kind, this.selector(component), "--output=json")).items;
  }

  /** The names of the pods of the latest generation, in rank order. */
  async rankPods(): Promise<string[]> {
    const names = (await this.get("pods")).map((pod) => pod.metadata.name);
    return names.filter((name) => name.includes(this.generation)).sort();
  }

  /** Of the latest generation. Empty while a container has not started. */
  logs(component = "rank", container = component) {
    const selector = `${this.selector(component)},rankwire/generation=${this.generation}`;
    return kubectl("logs", "--tail=-1", selector, "--container", container).catch(() => "");
  }

  /** What the program has printed. On a crowded node, ranks also say whom they wait for. */
  async output() {
    return (await this.logs()).replace(/^rankwire: waiting for .*\n/gm, "");
  }

  waitForLog(pattern: RegExp, count: number, container = "rank") {
    return until(`${this.name} logs ${pattern} ${count} times`, async () => {
      const matches = (await this.logs("rank", container)).match(new RegExp(pattern, "gm")) ?? [];
      return matches.length >= count && matches;
    });
  }

  /** The first of these conditions that the Job has. */
  outcome(endings = ["Complete", "Failed"]) {
    return until(`the job of ${this.name} ends`, async () => {
      const [job] = await this.get("jobs");
      return job.status.conditions?.find(({ type }) => endings.includes(type))?.type;
    });
  }

  test() {
    return startProcess("helm", ["--namespace", NAMESPACE, "test", this.name]).finished.then(
      ({ code, stdout, stderr }) => ({ code, output: stdout + stderr }),
    );
  }
}

beforeAll(() => {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  return create({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE, labels } });
});

afterAll(() => kubectl("delete", "namespace", NAMESPACE, "--wait=false"));
