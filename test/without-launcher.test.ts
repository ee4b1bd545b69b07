import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { CLI, rankwire, ROOT, scratchFolder, startJob, startProcess, startRankwire } from "./support/launch";

/** Plain `node` on a program that sees `run`, `init` and `finalize`. */
function node(body, env = {}) {
  const source = `const { run, init, finalize } = require(${JSON.stringify(ROOT)});\n${body}`;
  return startProcess(process.execPath, [join(scratchFolder({ "main.js": source }), "main.js")], { env })
    .finished;
}

describe("a program that is started alone", () => {
  test("is a job of one rank, and run gives its result", async () => {
    const finished = await node("run((world) => [world.rank, world.size]).then(console.log);");
    expect(finished).toMatchObject({ code: 0, stdout: "[ 0, 1 ]\n", stderr: "" });
  });

  test("prints its error once, after all of its output, and never goes on", async () => {
    const { code, stdout, stderr } = await node(`
      run(() => { console.log("x".repeat(4e6)); throw new Error("lost"); }).finally(() => console.log("went on"));`);
    expect({ code, length: stdout.length }).toEqual({ code: 1, length: 4e6 + 1 });
    expect(stderr.match(/lost/g)).toHaveLength(1);
    expect(stderr).toContain("main.js:3");
  });

  test("exits by itself after init has failed to reach a coordinator", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = server.address();
    server.close();
    const env = {
      RANKWIRE_COORDINATOR: `127.0.0.1:${port}`,
      RANKWIRE_SIZE: "2",
      RANKWIRE_JOIN_TIMEOUT_SECONDS: "0.3",
    };
    const finished = await node("init().catch(({ message }) => console.log(message));", env);
    expect(finished).toMatchObject({ code: 0, stdout: expect.stringContaining("cannot reach"), stderr: "" });
  });

  test.each(["run(main)", "init().then(main).then(finalize)"])(
    "outwaits AbortSignal.timeout, which holds no process alive, under %s",
    async (start) => {
      const finished = await node(
        `
        const main = async (world) => {
          for (const ms of [200, 200])
            console.log(await world.recv({ signal: AbortSignal.timeout(ms) }).catch(({ name }) => name));
        };
        ${start};`,
        { RANKWIRE_WAIT_WARNING_SECONDS: "0" },
      );
      expect(finished).toMatchObject({ code: 0, stdout: "TimeoutError\nTimeoutError\n", stderr: "" });
    },
  );

  test("warns of a wait that only a signal can end", async () => {
    const finished = await node(
      `const controller = new AbortController();
      const write = process.stderr.write.bind(process.stderr);
      process.stderr.write = (...args) => (controller.abort(), write(...args));
      run((world) => world.recv({ signal: controller.signal }).catch(() => {}));`,
      { RANKWIRE_WAIT_WARNING_SECONDS: "0.1" },
    );
    expect(finished).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("recv on world has waited 0.1 s"),
    });
  });

  test("keeps its own handler of uncaught errors", async () => {
    const finished = await node(`run(() => new Promise((resolve) => {
      process.on("uncaughtException", resolve);
      setTimeout(() => { throw "handled"; });
    })).then(console.log);`);
    expect(finished).toMatchObject({ code: 0, stdout: "handled\n", stderr: "" });
  });

  test.each([
    ["aborts", "run((world) => world.abort(9));", 9, /called abort\(9\)/],
    ["aborts after init", "init().then((world) => world.abort(0));", 1, /called abort\(0\)/],
    [
      "aborts after finalize",
      "init().then((world) => finalize().then(() => world.abort(4)));",
      4,
      /abort\(4\)/,
    ],
    ["finalizes without init", "finalize();", 1, /MPI_ERR_OTHER.*call init\(\) first/],
    ["can never finish", "run(() => new Promise(() => {}));", 1, /nothing is left to settle/],
    [
      "deadlocks",
      "run(async (world) => void (await world.recv()));",
      1,
      /deadlock: rank 0 [^]*recv\(source any/,
    ],
  ])("and %s does not exit with success", async (_, body, code, message) => {
    expect(await node(body)).toMatchObject({ code, stderr: expect.stringMatching(message) });
  });
});

describe("ranks that are started by hand beside `rankwire coordinator`", () => {
  const RANKWIRE_TOKEN = "a-secret";
  let coordinator, address;
  beforeAll(async () => {
    coordinator = startRankwire(["coordinator", "--listen", "127.0.0.1:0"], { env: { RANKWIRE_TOKEN } });
    [[, address]] = await coordinator.waitFor(/listening on (\S+)/);
  });
  const job = (name, body, env = {}) => {
    const shared = { RANKWIRE_TOKEN, RANKWIRE_COORDINATOR: address, RANKWIRE_JOB: name, RANKWIRE_SIZE: "2" };
    return Promise.all(["0", "1"].map((rank) => node(body, { ...shared, RANKWIRE_RANK: rank, ...env })));
  };

  test("print the stack at the rank that threw, and one line elsewhere", async () => {
    const [bystander, thrower] = await job(
      "throws",
      `run((world) => { if (world.rank === 1) throw new Error("lost"); return world.recv(); });`,
    );
    expect(bystander).toMatchObject({ code: 1, stderr: "rankwire: rank 1 failed: lost\n" });
    expect(thrower).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Error: lost\n +at .*main\.js:2/),
    });
    await coordinator.waitFor(/job "throws": rank 1 failed\nError: lost/);
  });

  test("live on after a failure if they used init", async () => {
    const [survivor] = await job(
      "embeds",
      `init().then((world) => world.rank === 1 ? process.exit() : world.recv()).catch(({ code }) => console.log(code));`,
    );
    expect(survivor).toMatchObject({ code: 0, stdout: "MPI_ERR_PROC_FAILED\n", stderr: "" });
  });

  test("still end their process by abort once the job has failed", async () => {
    const [survivor] = await job(
      "aborts-late",
      `setInterval(() => {}, 1000);
      init().then((world) => world.rank === 1 ? process.exit() : world.recv().catch(() => world.abort(5)));`,
    );
    expect(survivor).toMatchObject({ code: 5, stderr: expect.stringContaining("abort(5)") });
  });

  test("share one world among calls of init, join afresh after finalize, and then exit by themselves", async () => {
    const finished = await job(
      "embeds-twice",
      `(async () => {
        const [first, same] = await Promise.all([init(), init()]);
        const sum = await first.allreduce(1, "sum");
        await finalize();
        await finalize();
        const second = await init();
        console.log(first === same, first === second, sum, await second.allreduce(2, "sum"));
        await finalize();
      })();`,
    );
    expect(finished).toMatchObject(Array(2).fill({ code: 0, stdout: "true false 2 4\n", stderr: "" }));
  });

  test("tell the cause of a failure whose text would not fit in a gRPC message", async () => {
    const [bystander, thrower] = await job(
      "long-cause",
      `run((world) => { if (world.rank === 1) throw new Error("x".repeat(2e7)); return world.recv(); });`,
    );
    expect(bystander.stderr.slice(0, 28)).toBe("rankwire: rank 1 failed: xxx");
    expect(thrower.stderr.slice(-2000)).toMatch(/x\n +at .*main\.js:2/);
  });

  const MAIN = `require("./part.js"); require("rankwire").run((world) => world.barrier());`;
  const MIXED =
    /^rankwire: warning .* versions of one: main.js \(\w+\) on rank 0; main.js \(\w+\) on rank 1\. .*\n$/;

  test.each([
    ["the same files in other folders", ["rank", "rank"], {}, /^$/],
    ["the same files, one without the loader", ["rank", "node"], {}, /^$/],
    ["another imported file", ["rank", "rank"], { "part.js": "// mended" }, MIXED],
    ["another main file", ["node", "node"], { "main.js": `${MAIN} // mended` }, MIXED],
  ])("are warned once if their programs differ: %s", async (name, starters, changes, warning) => {
    const shared = { RANKWIRE_TOKEN, RANKWIRE_COORDINATOR: address, RANKWIRE_JOB: name, RANKWIRE_SIZE: "2" };
    const finished = await Promise.all(
      starters.map((starter, rank) => {
        const cwd = scratchFolder({ "main.js": MAIN, "part.js": "", ...(rank === 1 && changes) });
        mkdirSync(join(cwd, "node_modules"));
        symlinkSync(ROOT, join(cwd, "node_modules/rankwire"));
        const args = starter === "rank" ? [CLI, "rank", "main.js"] : ["main"];
        return startProcess(process.execPath, args, { cwd, env: { ...shared, RANKWIRE_RANK: `${rank}` } })
          .finished;
      }),
    );
    expect(finished).toMatchObject([
      { code: 0, stderr: expect.stringMatching(warning) },
      { code: 0, stderr: "" },
    ]);
  });

  test("are refused in one line without the token", async () => {
    const [refused] = await job("refused", "run(() => {});", { RANKWIRE_TOKEN: "a-guess" });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/^rankwire: .*token.*\n$/) });
  });

  test("leave a coordinator that ends cleanly on SIGTERM", async () => {
    coordinator.child.kill("SIGTERM");
    expect(await coordinator.finished).toMatchObject({ code: 0 });
  });
});

slowTest("a program that forgets finalize is told why it does not end", async () => {
  const job = startJob(1, `import { init } from "rankwire"; await init();`);
  await job.waitFor(/nothing left to do.*finalize\(\)/);
  job.child.kill("SIGTERM");
  expect(await job.finished).toMatchObject({ code: 143 });
});

test("a dependency whose own rankwire speaks another protocol gets one clear error", async () => {
  const cwd = scratchFolder({
    "main.ts": `import "solver";`,
    "node_modules/solver/index.js": `require("rankwire").run(() => {});`,
  });
  const copy = join(cwd, "node_modules/solver/node_modules/rankwire");
  for (const part of ["package.json", "dist"])
    cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  for (const part of ["node_modules", "proto"]) symlinkSync(join(ROOT, part), join(copy, part));
  const bundle = join(copy, "dist/bundle.js");
  writeFileSync(bundle, readFileSync(bundle, "utf8").replace(/(?<=\bPROTOCOL_VERSION = )\d+/, "999"));

  const { code, stderr } = await rankwire(["run", "-n", "2", "main.ts"], { cwd });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^rankwire: .*protocol 999.*same version of rankwire.*\n$/);
});

test.each([
  [
    "run(() => init())",
    "init() was called while this rank is already in the job, by run(): pass on the world",
  ],
  [
    "init().then(() => run(() => 0))",
    "run() was called while this rank is already in the job, by init(): use",
  ],
])("%s is told that the rank has joined already", async (call, message) => {
  const job = startJob(1, `import { init, run } from "rankwire"; await ${call};`);
  expect(await job.finished).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
