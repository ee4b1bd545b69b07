import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { flagName } from "../lib/settings";
import { JOB_SETTINGS } from "../lib/settings/table";
import { program, rankwire, ROOT, runJob, scratchFolder } from "./support/launch";

test("--version and --help work, and every job setting is a flag", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await rankwire(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n` });
  expect(await rankwire(["--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("coordinator"),
  });
  const { stdout } = await rankwire(["run", "--help"]);
  for (const name of Object.keys(JOB_SETTINGS)) expect(stdout).toContain(`${flagName(name)} `);
});

test.each([
  ["run -n 2 --frobnicate main.ts", "unknown option '--frobnicate'"],
  ["run main.ts -n 2", "give -n N, before any program"],
  ["run -n 0 main.ts", `-n must be a whole number from 1 to 1024, not "0"`],
  ["run -n 2 absent.ts", "cannot run absent.ts: there is no such file"],
  ["run -n 2 .", "name a .ts, .mts, .js or .mjs file"],
  [
    "run -n 2 --eager-bytes lots main.ts",
    `--eager-bytes must be a size such as 65536 or 64KiB, up to 15MiB, not "lots"`,
  ],
  [
    "run -n 2 --chunk-bytes 16MiB main.ts",
    `--chunk-bytes must be a size such as 65536 or 64KiB, at least 8, up to 15MiB, not "16MiB"`,
  ],
  ["run -n 2 --window-replicas 2 main.ts", "add --redis URL"],
  ["run -n 2 --nodes a:2,b main.ts", "places 3 ranks, but the job has 2"],
  ["run -n 2 --stdin 2 main.ts", `--stdin must be a rank from 0 to 1, or none, not "2"`],
  ["run -n 2 --timeout 0 main.ts", `--timeout must be a time above 0, such as 90s, 10m or 2h, not "0"`],
  ["coordinator --window nowhere", `"nowhere" is not an address`],
])("%s gets one line", async (command, message) => {
  const cwd = scratchFolder({ "main.ts": `console.log("ran");` });
  const { code, stdout, stderr } = await rankwire(command.split(" "), {
    cwd,
    env: { RANKWIRE_REDIS: undefined },
  });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(/^rankwire: .*\n$/);
  expect(stderr).toContain(message);
});

test("a wrong setting in the environment is refused once, by name", async () => {
  const { code, stderr } = await runJob(3, program(""), { env: { RANKWIRE_CHUNK_BYTES: "big" } });
  expect(code).toBe(2);
  expect(stderr).toMatch(/^rankwire: RANKWIRE_CHUNK_BYTES must be .*\n$/);
});

test("flags win over the environment, and both reach the ranks, as do their nodes", async () => {
  const source = program(`
    const { RANKWIRE_NODE, RANKWIRE_EAGER_BYTES, RANKWIRE_CHUNK_BYTES } = process.env;
    console.log(world.rank, RANKWIRE_NODE, RANKWIRE_EAGER_BYTES, RANKWIRE_CHUNK_BYTES);`);
  const env = { RANKWIRE_EAGER_BYTES: "1", RANKWIRE_CHUNK_BYTES: "64" };
  const { lines } = await runJob(3, source, { flags: ["--nodes", "a,b", "--eager-bytes", "2KiB"], env });
  expect(lines).toEqual(["0 a 2048 64", "1 b 2048 64", "2 a 2048 64"]);
});

describe("a project with its own rankwire", () => {
  const manifest = `{ "name": "rankwire", "version": "9.0.0", "bin": { "rankwire": "cli.js" } }`;
  const project = { "src/main.ts": program(`console.log("ran");`) };

  test("has that copy run, with flags that only it knows", async () => {
    const cwd = scratchFolder({
      ...project,
      "node_modules/rankwire/package.json": manifest,
      "node_modules/rankwire/cli.js": "console.log(process.argv.slice(2).join()); process.exitCode = 5;",
    });
    const finished = await rankwire(["run", "--new-flag", "src/main.ts"], { cwd });
    expect(finished).toMatchObject({ code: 5, stdout: "run,--new-flag,src/main.ts\n", stderr: "" });
  });

  test("that is a link to the running copy just runs", async () => {
    const cwd = scratchFolder({ ...project, "node_modules/.keep": "" });
    symlinkSync(ROOT, join(cwd, "node_modules/rankwire"));
    expect(await rankwire(["run", "-n", "1", "src/main.ts"], { cwd })).toMatchObject({
      code: 0,
      stdout: "ran\n",
    });
  });

  test("that has no command gets one clear error", async () => {
    const cwd = scratchFolder({ ...project, "node_modules/rankwire/package.json": manifest });
    const { code, stderr } = await rankwire(["run", "-n", "3", "src/main.ts"], { cwd });
    expect(code).toBe(1);
    expect(stderr).toMatch(/^rankwire: the program's project has its own rankwire 9\.0\.0 in .*\n$/);
  });
});
