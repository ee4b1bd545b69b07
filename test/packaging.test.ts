// Works on copies of the checkout, because npm may build, and other tests are running the checkout's dist/.
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { inFullRun } from "./support/depth";
import { ROOT, scratchFolder, startProcess } from "./support/launch";
import { describeWith } from "./support/programs";
import { SAMPLE_OUTPUT, SAMPLE_PROJECT, sampleDependencies } from "./support/sample-project";

// Where there is many times more work than cores, an install takes nine minutes and a type check two.
jest.setTimeout(1_800_000);

// `npm test` describes the checkout in variables, which would mislead the npm that runs here.
const env = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => /^(npm_(package|lifecycle|config_(ignore_scripts|(local_)?prefix))|GIT_)/.test(name))
      .map((name) => [name, undefined]),
  ),
  // The registry may need them.
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

async function succeed(cwd, command, ...args) {
  const { code, stdout, stderr } = await startProcess(command, args, { cwd, env }).finished;
  if (code !== 0) throw new Error(`${command} ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

function copyOfCheckout() {
  const copy = scratchFolder();
  cpSync(ROOT, copy, {
    recursive: true,
    filter: (path) => ![".git", "node_modules"].includes(relative(ROOT, path)),
  });
  return copy;
}

/** The files of an installed copy, without its dependencies. */
function filesOf(installed) {
  const files = readdirSync(installed, { recursive: true });
  return files.filter((file) => !file.startsWith("node_modules")).sort();
}

let prefix;
beforeAll(async () => {
  const sources = copyOfCheckout();
  symlinkSync(join(ROOT, "node_modules"), join(sources, "node_modules"));
  // It is built already. The install from git runs the same script from nothing, and must give the same files.
  const [{ filename }] = JSON.parse(await succeed(sources, "npm", "pack", "--json", "--ignore-scripts"));
  prefix = scratchFolder();
  await succeed(prefix, "npm", "install", "--global", "--prefix", prefix, join(sources, filename));
});

describe("installed globally from `npm pack`", () => {
  test("it runs a project that has no rankwire of its own", async () => {
    const project = scratchFolder({ ...SAMPLE_PROJECT, ...sampleDependencies("node_modules") });
    const output = await succeed(project, join(prefix, "bin/rankwire"), "run", "-n", "2", "src/main.ts");
    expect(output).toBe(SAMPLE_OUTPUT);
  });

  test("simulate works in a stock CommonJS jest project, and leaves no handle open", async () => {
    const cwd = scratchFolder({
      "package.json": "{}",
      "sum.test.js": `
        const { simulate } = require("rankwire");
        test("sums", async () => {
          expect((await simulate({ size: 3 }, (world) => world.allreduce(1, "sum"))).results).toEqual([3, 3, 3]);
          await expect(simulate({ size: 2 }, (world) => world.recv())).rejects.toThrow("deadlock");
        });`,
    });
    symlinkSync(join(prefix, "lib/node_modules"), join(cwd, "node_modules"));
    const args = [require.resolve("jest/bin/jest"), "--detectOpenHandles"];
    const { code, stderr } = await startProcess(process.execPath, args, { cwd, env }).finished;
    expect(stderr).toMatch(/1 passed, 1 total/);
    expect(stderr).not.toMatch(/open handle/);
    expect(code).toBe(0);
  });

  test("it has the Node client, and puts the Python package on a command's path", async () => {
    const cwd = scratchFolder({
      "client.mjs": `import { connect } from "rankwire/client"; console.log((await connect()).size);`,
    });
    symlinkSync(join(prefix, "lib/node_modules"), join(cwd, "node_modules"));
    const script = `node client.mjs && cd "\${PYTHONPATH##*:}/rankwire" && ls MPI.py *.binpb py.typed | sort -f`;
    const output = await succeed(
      cwd,
      join(prefix, "bin/rankwire"),
      "run",
      "-n",
      "1",
      "--exec",
      "sh",
      "-c",
      script,
    );
    expect(output).toBe("1\nMPI.py\npy.typed\nrank_service.binpb\n");
  });

  test("it holds no tests and no sources", () => {
    const files = filesOf(join(prefix, "lib/node_modules/rankwire"));
    expect(files.filter((file) => /\.test\.|(?<!\.d)\.ts$|tsbuildinfo/.test(file))).toEqual([]);
  });
});

const describeWithGit = describeWith("git", ["git", "--version"], "apt-get install git");

inFullRun(() =>
  describeWithGit("installed in a project from a git URL", () => {
    let project;
    beforeAll(async () => {
      const sources = copyOfCheckout();
      const config = [
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
      ];
      await succeed(sources, "git", "init");
      await succeed(sources, "git", "add", ".");
      await succeed(sources, "git", ...config, "commit", "-m", "Sources");
      project = scratchFolder({
        ...SAMPLE_PROJECT,
        ...sampleDependencies("vendor"),
        "package.json": "{}",
        "which.ts":
          "console.log(Object.keys(require.cache).find((path) => path.endsWith('dist/bundle.js')));",
        "alone.mts": readFileSync(join(ROOT, "test/support/public-types.mts")),
      });
      const packages = [`git+${pathToFileURL(sources).href}`, "./vendor/old-style", "./vendor/new-style"];
      await succeed(project, "npm", "install", "--install-links", ...packages);
    });

    test("it has the same files as the tarball", () => {
      const packed = filesOf(join(prefix, "lib/node_modules/rankwire"));
      expect(filesOf(join(project, "node_modules/rankwire"))).toEqual(packed);
    });

    test("it runs the project", async () => {
      const bin = join(project, "node_modules/.bin/rankwire");
      expect(await succeed(project, bin, "run", "-n", "2", "src/main.ts")).toBe(SAMPLE_OUTPUT);
    });

    test("the global command hands over to it", async () => {
      const output = await succeed(project, join(prefix, "bin/rankwire"), "run", "-n", "1", "which.ts");
      expect(output).toBe(`${join(project, "node_modules/rankwire/dist/bundle.js")}\n`);
    });

    test.each([
      ["the project", ["--skipLibCheck", "--typeRoots", join(ROOT, "node_modules/@types")]],
      [
        "a file with no Node types",
        ["--ignoreConfig", "--strict", "--noEmit", "--module", "node20", "alone.mts"],
      ],
    ])("%s type-checks against its declarations", async (_, args) => {
      expect(await succeed(project, join(ROOT, "node_modules/.bin/tsc"), ...args)).toBe("");
    });

    test("import and require load the same names", async () => {
      const source = `
      import * as imported from "rankwire";
      import { createRequire } from "node:module";
      const required = createRequire(process.cwd() + "/")("rankwire");
      const differing = Object.keys(required).filter((name) => imported[name] !== required[name]);
      console.log(differing, await imported.run((world) => world.size));`;
      expect(await succeed(project, process.execPath, "--input-type=module", "-e", source)).toBe("[] 1\n");
    });
  }),
);
