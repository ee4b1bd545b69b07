import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, runJob, startProcess } from "./support/launch";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);
const read = (path) => readFileSync(path, "utf8");
const firstProgram = (page) => /```ts\n(import \{ run \}.*?)```/s.exec(read(join(ROOT, page)))[1];

function anchorsOf(path) {
  const headings = [...read(path).matchAll(/^#+ (.*)$/gm)];
  return headings.map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link leads to a file and a heading that exist", () => {
  const links = PAGES.flatMap((page) => {
    const prose = read(join(ROOT, page)).replace(/```.*?```|`[^`]*`/gs, "");
    return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, file, anchor]) => ({
      page,
      file,
      anchor,
    }));
  });
  const broken = links.filter(({ page, file, anchor }) => {
    const path = file === "" ? join(ROOT, page) : join(ROOT, dirname(page), file);
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(broken).toEqual([]);
});

test("the page of settings is current", async () => {
  const { code, stderr } = await startProcess(process.execPath, ["scripts/settings-table.mjs", "--check"])
    .finished;
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
});

test.each([
  ["README.md", 4, ["4 ranks, total 10"]],
  ["docs/messaging.md", 2, ['0 heard "hello from 1" from 1', '1 heard "hello from 0" from 0']],
  ["docs/windows.md", 2, ["Float64Array(2) [ 0, 10 ]"]],
])("the first program of %s runs", async (page, size, lines) => {
  expect(await runJob(size, firstProgram(page))).toMatchObject({ code: 0, stderr: "", lines });
});
