import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, startProcess } from "./support/launch";
import { PAGES } from "./support/manual";

const read = (path) => readFileSync(path, "utf8");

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
