// docker-compose.yml on the current Docker engine, with its own ports: 7000 to 7003 and 16686 must be free.
import { join } from "node:path";
import { eventually, scratchFolder, startProcess } from "../support/launch";
import { JAEGER_V1_COMMAND, JAEGER_V1_IMAGE, zipkinEnvironment } from "./jaeger-v1";

jest.setTimeout(480_000);

const RANKS = [0, 1, 2, 3];
const OURS = ["coordinator", "window", ...RANKS.map((rank) => `rank-${rank}`)];
const standIns = {
  jaeger: { command: JAEGER_V1_COMMAND },
  ...Object.fromEntries(
    [...OURS, "example"].map((name) => [name, { environment: zipkinEnvironment("jaeger") }]),
  ),
};
const folder = scratchFolder({ "stand-ins.json": JSON.stringify({ services: standIns }) });
const files = ["docker-compose.yml", ...(JAEGER_V1_IMAGE ? [join(folder, "stand-ins.json")] : [])];
const env = {
  COMPOSE_PROJECT_NAME: "rankwire-test",
  COMPOSE_FILE: files.join(":"),
  RANKWIRE_TOKEN: undefined,
  RANKWIRE_IMAGE: process.env.RANKWIRE_TEST_IMAGE,
  REDIS_IMAGE: process.env.RANKWIRE_TEST_REDIS_IMAGE,
  JAEGER_IMAGE: JAEGER_V1_IMAGE,
};

async function execute(command, ...args) {
  const { code, stdout, stderr } = await startProcess(command, args, { env }).finished;
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}

const compose = (line) => execute("docker", "compose", ...line.split(" "));

async function containers() {
  const lines = (await compose("--profile example ps --all --format json")).trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

describe("docker compose", () => {
  afterAll(() => compose("--profile example down"));

  test("up makes every service healthy, with ports on loopback alone", async () => {
    await compose("up --wait");
    const all = await containers();
    expect(Object.fromEntries(all.map(({ Service, Health }) => [Service, Health]))).toEqual(
      Object.fromEntries([...OURS, "redis", "jaeger"].map((name) => [name, "healthy"])),
    );
    const published = all.flatMap(({ Publishers }) => Publishers ?? []).filter((port) => port.PublishedPort);
    expect(published.map(({ URL }) => URL)).toEqual(Array(5).fill("127.0.0.1"));
  });

  test("answers the documented grpcurl call, whose trace reaches Jaeger", async () => {
    const request = '{"op": "OP_SUM", "data": {"float64": {"values": [1, 2]}}}';
    const flags = ["-plaintext", "-H", "authorization: Bearer local", "-d", request];
    const call = (rank) =>
      execute("grpcurl", ...flags, `127.0.0.1:700${rank}`, "rankwire.v1.RankService/Allreduce");
    for (const answer of await Promise.all(RANKS.map(call)))
      expect(JSON.parse(answer)).toMatchObject({ data: { float64: { values: [4, 8] } } });

    const traces = async () =>
      (await fetch("http://127.0.0.1:16686/api/traces?service=rankwire-rank")).text();
    await eventually(async () => /allreduce/i.test(await traces()), "Jaeger has the allreduce");
  });

  test("runs the example as a profile", async () => {
    expect(await compose("up example")).toMatch(/on 4 ranks[^]*the plate's checksum is/);
    const ranks = (await containers()).filter(({ Service }) => Service === "example");
    expect(ranks.map(({ ExitCode }) => ExitCode)).toEqual([0, 0, 0, 0]);
  });

  test("the image is not root, has no build tools, and ends cleanly on SIGTERM", async () => {
    expect(await compose("exec -T coordinator id -u")).toBe("1000\n");
    const packages = (await compose("exec -T coordinator ls /app/node_modules")).split("\n");
    expect(packages.filter((name) => ["commander", "jest", "typescript"].includes(name))).toEqual([
      "commander",
    ]);
    await compose("stop --timeout 60");
    const ours = (await containers()).filter(({ Service }) => OURS.includes(Service));
    expect(ours.map(({ ExitCode }) => ExitCode)).toEqual(OURS.map(() => 0));
  });
});
