import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, float64, freePorts, lone, TOKEN } from "./support/clients";
import { slowTest } from "./support/depth";
import { program, rankwire, ROOT, scratchFolder, startProcess, startRankwire } from "./support/launch";
import { describeWith } from "./support/programs";

const env = { RANKWIRE_TOKEN: TOKEN };
const PYTHON = "/usr/bin/python3";

describe("a world of three", () => {
  let port, world;
  beforeAll(async () => {
    port = await freePorts(3);
    world = startRankwire(["serve", "-n", "3", "--port", String(port), "--token", TOKEN]);
    await world.waitFor(/The world is ready/);
  });

  /** Runs the shell block of docs/grpc.md that holds `word`, on this world's ports. */
  function runFromDocs(word: string) {
    const blocks = readFileSync(join(ROOT, "docs/grpc.md"), "utf8").split(/^```\w*$/m);
    const script = blocks
      .find((block, index) => index % 2 === 1 && block.includes(word))
      .replace("7000 7001 7002", `${port} ${port + 1} ${port + 2}`)
      .replaceAll("/tmp/stubs", scratchFolder())
      .replaceAll("python3", PYTHON);
    return startProcess("bash", ["-c", script], { env }).finished;
  }

  describeWith(
    "grpcurl",
    ["grpcurl", "-version"],
    "conda-forge's grpcurl",
  )("grpcurl", () => {
    test("the call from the docs", async () => {
      const { stdout } = await runFromDocs("grpcurl");
      expect(stdout.replace(/\s/g, "")).toBe('{"data":{"float64":{"values":[3,6]}}}'.repeat(3));
    });

    test("reflection needs the token, and describes health too", async () => {
      const check = ["-plaintext", `127.0.0.1:${port}`, "grpc.health.v1.Health/Check"];
      expect((await startProcess("grpcurl", check).finished).stderr).toMatch("Unauthenticated");
      const shown = await startProcess("grpcurl", ["-H", `authorization: Bearer ${TOKEN}`, ...check])
        .finished;
      expect(JSON.parse(shown.stdout)).toEqual({ status: "SERVING" });
    });
  });

  const probe = [PYTHON, "-c", "import grpc, grpc_tools, numpy"];
  describeWith(
    "grpcio",
    probe,
    "Debian's python3-grpcio, python3-grpc-tools and python3-numpy",
  )("Python", () => {
    slowTest("the example", async () => {
      const { lines, stderr } = await runFromDocs("grpc_tools");
      const expected = [0, 1, 2].map(
        (rank) => `rank ${rank} of 3: weights [2.0, -3.0, 0.5], large sum 6000000`,
      );
      expect({ lines, stderr }).toMatchObject({ lines: expected });
    });
  });

  test("a wrong token is refused", async () => {
    await expect(connect(`127.0.0.1:${port}`, "guess")("Info")).rejects.toMatchObject({ code: 16 });
  });

  test("after a mismatch the world forms anew", async () => {
    const ranks = [0, 1, 2].map((rank) => connect(`127.0.0.1:${port + rank}`));
    const reduce = (data) => ranks.map((call, rank) => call("Allreduce", { op: "OP_SUM", data: data(rank) }));
    const { generation } = await ranks[0]("Info");
    for (const { reason } of await Promise.allSettled(reduce((rank) => float64(...Array(rank + 1).fill(1)))))
      expect(reason.details).toMatch(/^MPI_ERR_NOT_SAME/);
    for (const call of ranks)
      while (((await call("Info").catch(() => ({}))).generation ?? generation) === generation);
    expect(await Promise.all(reduce(() => float64(1)))).toEqual(Array(3).fill({ data: float64(3) }));
  });

  test("a taken port is named", async () => {
    const { code, stderr } = await rankwire(["serve", "-n", "2", "--port", String(port)]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`port ${port}, for rank 0, is taken`)]);
  });

  test.each([
    ["rank", "--client-listen"],
    ["coordinator", "--listen"],
    ["window", "--listen"],
  ])("%s names the flag for a taken port", async (command, flag) => {
    const { code, stderr } = await rankwire([command, flag, `127.0.0.1:${port}`]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(`EADDRINUSE.* with ${flag}\n$`)]);
  });

  test("a signal stops it cleanly, and it never printed the token", async () => {
    world.child.kill("SIGTERM");
    const { code, stdout, stderr } = await world.finished;
    expect([code, stderr, stdout.includes(TOKEN)]).toEqual([0, "", false]);
  });
});

slowTest("a program's rank and a client's form one job, with a token that serve made", async () => {
  const body = `const total = await world.allreduce(1, "sum");
    console.log(JSON.stringify([total, (await world.recv()).data, process.argv.slice(2)]));`;
  const port = await freePorts(2);
  const job = startRankwire(["serve", "-n", "2", "--port", String(port), "p.ts", "--x"], {
    cwd: scratchFolder({ "p.ts": program(body) }),
    env: { RANKWIRE_TOKEN: undefined },
  });
  const [[, tokenFile]] = await job.waitFor(/\$\(cat (.*)\)/);
  const client = connect(`127.0.0.1:${port + 1}`, readFileSync(tokenFile, "utf8"));
  expect(await client("Allreduce", { op: "OP_SUM", data: lone(2) })).toEqual({ data: lone(3) });
  await client("Send", { data: { value: { structValue: { fields: { step: { numberValue: 4 } } } } } });
  await client("Finalize");
  const { code, stdout, stderr } = await job.finished;
  expect([code, stderr, stdout]).toEqual([0, "", expect.stringContaining('[3,{"step":4},["--x"]]')]);
});
