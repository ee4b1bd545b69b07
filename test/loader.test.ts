import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { program, rankwire, runJob, scratchFolder, startProcess } from "./support/launch";
import { SAMPLE_OUTPUT, SAMPLE_PROJECT, sampleDependencies } from "./support/sample-project";

const runIn = (files, entry) => rankwire(["run", "-n", "1", entry], { cwd: scratchFolder(files) });
const success = (stdout) => ({ code: 0, stdout, stderr: "" });

test("a project runs from another folder with no local install, and nothing is left anywhere", async () => {
  const project = scratchFolder({ ...SAMPLE_PROJECT, ...sampleDependencies("node_modules") });
  const [cwd, TMPDIR] = [scratchFolder(), scratchFolder()];
  const list = () => [project, cwd, TMPDIR].map((folder) => readdirSync(folder, { recursive: true }));
  const before = list();
  const finished = await rankwire(["run", "-n", "2", join(project, "src/main.ts")], { cwd, env: { TMPDIR } });
  expect(finished).toMatchObject(success(SAMPLE_OUTPUT));
  expect(list()).toEqual(before);
});

test.each([
  ["main.ts", "commonjs"],
  ["main.js", "commonjs"],
  ["main.mts", "commonjs"],
  ["main.mjs", undefined],
  ["main.ts", "module"],
])("%s has top-level await in a package of type %s", async (entry, type) => {
  const files = { "package.json": JSON.stringify({ type }), [entry]: program("console.log(world.size);") };
  expect(await runIn(files, entry)).toMatchObject(success("1\n"));
});

test("a CommonJS program finds its files, and knows that it is the main one", async () => {
  const files = {
    "main.js": `#!/usr/bin/env node
      const { run } = require("rankwire");
      const part = require("./parts/part");
      if (require.main === module) run(() => console.log(part, require(["./da", "ta.json"].join(""))));`,
    "parts/part.js": `module.exports = [require.main === module, require.resolve("./part") === __filename];`,
    "data.json": "5",
  };
  expect(await runIn(files, "main.js")).toMatchObject(success("[ false, true ] 5\n"));
});

test("each file knows its own place, however the folder is named and the file is saved", async () => {
  const odd = `it's "$é" #1 %20`;
  const folder = scratchFolder({
    [`${odd}/main.ts`]: `\uFEFFimport { places } from "./sub/places";\r
      console.log(JSON.stringify([import.meta.url, __dirname, process.argv[1], import.meta.main, ...places]));\r\n`,
    [`${odd}/sub/places.ts`]: `
      import { createRequire } from "node:module";
      import { fileURLToPath } from "node:url";
      const __filename = fileURLToPath(import.meta.url);
      const require = createRequire(import.meta.url);
      export const places = [
        __filename, import.meta.dirname, import.meta.resolve("../x"), import.meta.main, require("./n.json"),
      ]; // The file ends in a comment.`,
    [`${odd}/sub/n.json`]: "7",
  });
  const at = (...names) => join(folder, odd, ...names);
  const { stdout, stderr } = await rankwire(["run", "-n", "1", at("main.ts")]);
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual([
    ...[pathToFileURL(at("main.ts")).href, at(), at("main.ts"), true],
    ...[at("sub/places.ts"), at("sub"), pathToFileURL(at("x")).href, false, 7],
  ]);
});

test("modules keep their meaning: names, order, lazy and computed imports, and `await using`", async () => {
  const files = {
    "main.ts": `
      import { Shape as Other } from "./other";
      import settings from "./settings.json";
      class Shape { static make() { return new Shape(); } }
      console.log(Shape.name, Other.name, settings.size);
      await import("./lazy");
      const [kernel, plain] = ["fast", "./plain.mjs"];
      console.log((await import(\`./kernels/\${kernel}.ts\`)).speed, /* é */ (await import(plain)).speed);
      { await using held = { async [Symbol.asyncDispose]() { console.log("disposed"); } }; }`,
    "other.ts": `export class Shape {} console.log("first");`,
    "settings.json": `{ "size": 3 }`,
    "lazy.ts": `console.log("lazy");`,
    "kernels/fast.ts": `export const speed: number = 9;`,
    "plain.mjs": `export const speed = 2;`,
  };
  expect(await runIn(files, "main.ts")).toMatchObject(success("first\nShape Shape 3\nlazy\n9 2\ndisposed\n"));
});

test.each([
  ["", "sync sync default"],
  ["--no-warnings -C lab", "sync sync lab"],
  ["--no-experimental-require-module --conditions=lab", "default default lab"],
])(
  "a package's exports choose the file that Node would, with the options %j",
  async (NODE_OPTIONS, chosen) => {
    const exports = {
      ".": { "module-sync": "./sync.mjs", default: "./default.cjs" },
      "./extra": { lab: "./lab.cjs", default: "./default.cjs" },
    };
    const cwd = scratchFolder({
      "main.mjs": `import { name } from "dual"; import extra from "dual/extra"; import required from "./part.cjs";
      console.log(name, required.name, extra.name);`,
      "part.cjs": `module.exports = require("dual");`,
      "node_modules/dual/package.json": JSON.stringify({ exports }),
      "node_modules/dual/sync.mjs": `export const name = "sync";`,
      "node_modules/dual/default.cjs": `exports.name = "default";`,
      "node_modules/dual/lab.cjs": `exports.name = "lab";`,
    });
    const options = { cwd, env: { NODE_OPTIONS } };
    const byNode = startProcess(process.execPath, ["main.mjs"], options).finished;
    const finished = await Promise.all([byNode, rankwire(["run", "-n", "1", "main.mjs"], options)]);
    expect(finished).toMatchObject(Array(2).fill(success(`${chosen}\n`)));
  },
);

test("a stack trace points at the user's TypeScript lines", async () => {
  const cwd = scratchFolder({ ...SAMPLE_PROJECT, ...sampleDependencies("node_modules") });
  const { code, stderr } = await rankwire(["run", "-n", "1", "src/main.ts", "fail"], { cwd });
  expect(code).toBe(1);
  expect(stderr).toContain(`${join(cwd, "src/maths/square.ts")}:4:24`);
  expect(stderr).toContain(`${join(cwd, "src/main.ts")}:11:39`);
});

test.each([
  [
    "a syntax error",
    "console.log(import.meta.url);\nfunction open() {",
    /Unexpected end of file\s+part\.ts:2/,
  ],
  ["a missing file", `import "./absent";`, /Could not resolve "\.\/absent"\s+part\.ts:1/],
  ["a missing package", `import "absent";`, /Could not resolve "absent"\s+part\.ts:1/],
])("%s in an imported file gets one message, and nothing runs", async (_, text, message) => {
  const cwd = scratchFolder({ "main.ts": `console.log("ran"); import "./part";`, "part.ts": text });
  const { code, stdout, stderr } = await rankwire(["run", "-n", "3", "main.ts"], { cwd });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr.match(/ERROR/g)).toHaveLength(1);
  expect(stderr).not.toMatch(/^\s+at |external/m);
});

test("a top-level await that never settles is a failure", async () => {
  const { code, stderr } = await runJob(2, "await new Promise(() => {});");
  expect({ code, stderr }).toEqual({
    code: 13,
    stderr: "rankwire: the program's top-level await never settled\n",
  });
});
