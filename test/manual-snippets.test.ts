// The rules for the manual's code are in support/manual.ts.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import * as library from "rankwire";
import { projectFolder, startExec } from "./support/client-jobs";
import { compile, publicNames, typeErrors } from "./support/declarations";
import { slowTest } from "./support/depth";
import { rankwire, ROOT, scratchFolder } from "./support/launch";
import { fileOf, moduleOf, readManual, readPages } from "./support/manual";

const { snippets, commands } = readManual(readPages());
const [faulty] = readManual({
  "faulty.md": "Text\n\n```ts\nawait world.barrier();\nawait world.send(1, { to: 0 });\n```\n",
}).snippets;

const clients = snippets.filter(({ code }) => code.includes('"rankwire/client"'));
const titled = (list) => list.map((snippet) => [`${snippet.page}:${snippet.line}`, snippet]);

function save(list, otherFiles = {}) {
  const modules = list.map((snippet) => [fileOf(snippet), moduleOf(snippet, Object.keys(library))]);
  const folder = scratchFolder({ ...Object.fromEntries(modules), ...otherFiles });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  return folder;
}

describe("the compiler", () => {
  let folder, program;
  beforeAll(() => {
    folder = save([...snippets, faulty]);
    program = compile([...snippets, faulty].map((snippet) => join(folder, fileOf(snippet))));
  });

  test.each(titled(snippets))("accepts %s", (_, snippet) => {
    expect(typeErrors(program, join(folder, fileOf(snippet)))).toEqual([]);
  });

  test("refuses a wrong option, at its line of the page", () => {
    expect(typeErrors(program, join(folder, fileOf(faulty)))).toEqual([
      expect.stringMatching(/^line 5: .*'to' does not exist/),
    ]);
  });

  test("finds a doc comment on every public name", () => {
    const names = publicNames(program);
    expect([...names.keys()].filter((name) => !names.get(name))).toEqual([]);
    expect([...names.keys()]).toContainEqual(expect.stringMatching(/\.allreduce$/));
  });
});

// Starting processes is most of the cost, so these take turns in one job, and the fragments in one `run`.
describe("four ranks", () => {
  const shared = snippets.filter(
    (snippet) => !clients.includes(snippet) && !commands.some(({ program }) => program === snippet),
  );
  const turnOf = (snippet) => `
    console.log = (...values) => log("${fileOf(snippet)}", format(...values));
    await (await import("./${fileOf(snippet)}")).default?.(${snippet.isProgram ? "" : "world"});`;
  const turns = (isProgram) => shared.filter((snippet) => snippet.isProgram === isProgram).map(turnOf);
  const main = `
    import { format } from "node:util";
    import { run } from "rankwire";
    const { log } = console;
    ${turns(true).join("")}
    await run(async (world) => { ${turns(false).join("await world.barrier();")} });`;

  let job;
  beforeAll(async () => {
    const cwd = save(shared, { "main.mts": main, "app.log": "INFO up\nERROR down\n" });
    job = await rankwire(["run", "-n", "4", "main.mts", "app.log"], { cwd });
  });

  test("run every snippet with no failure or warning", () => {
    expect({ code: job.code, stderr: job.stderr }).toEqual({ code: 0, stderr: "" });
  });

  test.each(titled(shared.filter(({ prints }) => prints.length > 0)))("print what %s says", (_, snippet) => {
    const mark = `${fileOf(snippet)} `;
    const printed = job.lines.filter((line) => line.startsWith(mark)).map((line) => line.slice(mark.length));
    expect(printed).toEqual(expect.arrayContaining(snippet.prints));
  });

  test("print the total that the README gives", () => {
    expect(job.stdout).toMatch(/^README\S+ 4 ranks, total 10$/m);
  });
});

slowTest.each(titled(clients))("four clients print what %s says", async (_, { code, prints }) => {
  const job = await startExec(4, ["node", "app.mjs"], { cwd: projectFolder({ "app.mjs": code }) }).finished;
  expect(job).toMatchObject({ code: 0, stderr: "", lines: expect.arrayContaining(prints) });
});

test.each(commands.map((command) => [command.page, command.args.join(" "), command]))(
  "%s shows what `rankwire %s` prints",
  async (_, __, { args, program, fileName, prints }) => {
    const { stdout, stderr } = await rankwire(args, { cwd: scratchFolder({ [fileName]: program.code }) });
    expect(`${stdout}${stderr}`.trimEnd().split("\n").sort()).toEqual(prints.toSorted());
  },
);
