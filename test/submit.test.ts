// What `rankwire submit` does before it reaches a cluster. test/cluster/submit.test.ts has the rest.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { slowTest } from "./support/depth";
import { program, rankwire, ROOT, runJob, scratchFolder, startProcess } from "./support/launch";

/** With no kubectl on the PATH, nothing can be installed. */
function submit(files, ...args: string[]) {
  const cwd = scratchFolder(files);
  return rankwire(["submit", ...args], { cwd, env: { PATH: cwd } });
}

test("a bundle runs far from its project, with packages of both kinds, and its stack names the project's files", async () => {
  const cwd = scratchFolder({
    "node_modules/shout/index.js": `const { format } = require("util"); exports.shout = (text) => format("%s!", text);`,
    "node_modules/twice/package.json": JSON.stringify({ type: "module", exports: "./twice.js" }),
    "node_modules/twice/twice.js": `export default (text) => text + text;`,
    "src/word.json": `"数"`,
    "src/fail.ts": `export function fail(): never {\n  throw new Error("on purpose");\n}`,
    "src/main.ts": `import { shout } from "shout"; import twice from "twice"; import word from "./word.json";
      import { fail } from "./fail"; ${program(`console.log(shout(twice(word)), world.size); fail();`)}`,
  });
  const bundler = JSON.stringify(join(ROOT, "dist", "cli", "submit", "bundle.js"));
  const script = `require(${bundler}).bundleProject(process.argv[1]).then(({ text }) => console.log(text))`;
  const bundle = await startProcess(process.execPath, ["-e", script, join(cwd, "src", "main.ts")]).finished;
  expect(await runJob(1, bundle.stdout)).toMatchObject({
    code: 1,
    stdout: "数数! 1\n",
    stderr: expect.stringMatching(/on purpose\n.*fail\.ts:2/),
  });
});

slowTest.each([
  [
    "native code",
    { "main.ts": `import "fast";`, "node_modules/fast/index.js": `require("./build/fast.node");` },
    /needs an image of its own: there is native code in the package fast/,
  ],
  [
    "too much code",
    { "main.ts": `console.log("${randomBytes(300_000).toString("hex")}");` },
    /needs an image of its own: with its packages it takes 6000\d\d bytes/,
  ],
  ["a missing package", { "main.ts": `import "absent";` }, /does not compile[^]*"absent"/],
  [
    "files that stay behind",
    { "main.ts": `console.log(__dirname); await import(process.argv[2]);` },
    /main.ts may read files beside its code[^]*main.ts loads a module by a computed name/,
  ],
  ["a missing kubectl", { "main.ts": "" }, /submit needs kubectl on the PATH/],
])("it tells of %s", async (_, files, message) => {
  const { code, stderr } = await submit(files, "-n", "2", "main.ts");
  expect([code === 0, stderr]).toEqual([false, expect.stringMatching(message)]);
});

slowTest.each([
  [[], /the number of ranks is missing/],
  [["-n", "2", "--detach", "--output", "out"], /drop --detach/],
  [["-n", "2", "--output", "."], /--output cannot be \./],
  [["-n", "2", "--release", "My Job"], /--release must be a Kubernetes name/],
])("it refuses %j", async (flags, message) => {
  const finished = await submit({ "main.ts": "" }, ...flags, "main.ts");
  expect(finished).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
