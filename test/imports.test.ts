// The linter holds the order of the folders (scripts/import-rules.mjs). This holds it within them.
import { build } from "esbuild";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./support/launch";

test("no file needs itself in order to load", async () => {
  const sources = ["lib", "services", "job", "cli", "simulator"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => /(?<!\.test)\.ts$/.test(file))
      .map((file) => `./${folder}/${file}`),
  );
  const { metafile } = await build({
    stdin: { contents: sources.map((path) => `import ${JSON.stringify(path)};`).join(""), resolveDir: ROOT },
    absWorkingDir: ROOT,
    bundle: true,
    packages: "external",
    platform: "node",
    metafile: true,
    write: false,
    logLevel: "error",
  });

  const cycles = [];
  const seen = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (seen.has(file)) return;
    seen.add(file);
    for (const { path, kind, external } of metafile.inputs[file].imports)
      if (!external && kind !== "dynamic-import") visit(path, [...trail, file]);
  };
  visit("<stdin>", []);
  expect(seen.size).toBeGreaterThan(sources.length);
  expect(cycles).toEqual([]);
});
