// Profiles of jobs that end badly, and of ranks that no launcher of ours has started.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { byDepth, slowTest } from "../support/depth";
import { eventually, rankwire, scratchFolder } from "../support/launch";
import { lineOf, planted, startProfiled } from "./planted";

const LAYOUTS = byDepth({ quick: [1], full: [1, 2] });

const stuckIn = (ending: string) =>
  planted(
    ["search"],
    `
  await world.allreduce(1, "sum");
  if (world.rank === 1) { ${ending} }
  await world.barrier();`,
  );

const blamesSearch = (source: string) =>
  new RegExp(`The others wait for rank 1 in barrier at ${lineOf(source, "barrier")}: .* in search \\(`);

test.each(LAYOUTS)(
  "a job that fails keeps its exit code and has a page, with %d in a process",
  async (count) => {
    const source = stuckIn(`search(1000); world.abort(7);`);
    const job = startProfiled(2, source, { flags: ["--ranks-per-process", `${count}`] });
    expect((await job.finished).code).toBe(7);
    const html = readFileSync(job.report, "utf8");
    expect(html).toMatch(blamesSearch(source));
    expect(html).toContain("The job ended with exit code 7.");
  },
);

slowTest.each([1, 2])(
  "Ctrl-C shows the endless loop that a rank is in, with %d in a process",
  async (count) => {
    const source = stuckIn(`console.log(process.env.RANKWIRE_PROFILE_FOLDER); search(Infinity);`);
    const job = startProfiled(2, source, { flags: ["--ranks-per-process", `${count}`] });
    const [[folder]] = await job.waitFor(/^\/.*/);
    const hasSavedTwice = (rank: number): boolean => {
      const path = join(folder, `rank-${rank}.profile.json`);
      const { startMs, endMs } = existsSync(path)
        ? JSON.parse(readFileSync(path, "utf8"))
        : { startMs: 0, endMs: 0 };
      return endMs - startMs > 1500;
    };
    await eventually(() => [0, 1].every(hasSavedTwice), "both ranks have saved");
    job.child.kill("SIGINT");
    expect((await job.finished).code).toBe(130);
    const html = readFileSync(job.report, "utf8");
    expect(html).toMatch(blamesSearch(source));
    expect(html).toContain("saved before a kill or a signal");
    expect(existsSync(folder)).toBe(false);
  },
);

slowTest("a program that does not compile leaves no page", async () => {
  const job = startProfiled(1, "const = ;");
  expect((await job.finished).code).toBe(1);
  expect(existsSync(job.report)).toBe(false);
});

slowTest("report makes the page from a folder, and names a file that it cannot read", async () => {
  const cwd = scratchFolder({ "program.ts": planted(["search"], "search(200);") });
  const env = { RANKWIRE_PROFILE_FOLDER: "parts" };
  expect(await rankwire(["run", "-n", "1", "program.ts"], { cwd, env })).toMatchObject({
    code: 0,
    stderr: "",
  });
  const report = () => rankwire(["report", "--profile", "page.html", "parts"], { cwd });
  expect(await report()).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("hottest function is search"),
  });
  writeFileSync(join(cwd, "parts", "rank-0.profile.json"), '{"version":2}');
  expect((await report()).stderr).toMatch(/rank-0.profile.json: it is not a profile of version 1/);
});

test.each([
  [["run", "-n", "1", "--profile", "program.ts", "program.ts"], /--profile takes the page to write/],
  [["run", "-n", "1", "--profile", "missing/page.html", "program.ts"], /cannot write missing\/page.html/],
  [["run", "-n", "1", "--cpu-profiles", "program.ts", "program.ts"], /--cpu-profiles must be a folder/],
  [["run", "-n", "1", "--profile", "a.html", "--profile-folder", "b", "program.ts"], /--profile-folder/],
  [["report", "--profile", "page.html", "."], /holds no file such as rank-0.profile.json/],
])("%j is refused before anything runs", async (args, message) => {
  const source = 'console.log("ran");';
  const cwd = scratchFolder({ "program.ts": source });
  expect(await rankwire(args, { cwd })).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
  expect(readFileSync(join(cwd, "program.ts"), "utf8")).toBe(source);
});
