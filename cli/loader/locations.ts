// In one compiled module, every file would think that it lies in the temporary folder. So each way to ask
// "where am I?" becomes a name, and each file that asks imports that name from a small module of its own.
import type { Location, Plugin } from "esbuild";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const LOCATION = "rankwire-location";

/** Stands for a computed `import(…)`, in as many characters. */
const OWN_IMPORT = "__rw_i";

/** For esbuild's `define`, which leaves alone a name that the file declares itself. */
export const LOCATION_NAMES: Readonly<Record<string, string>> = {
  "import.meta": "__rankwire_location.meta",
  __filename: "__rankwire_location.meta.filename",
  __dirname: "__rankwire_location.meta.dirname",
  "require.resolve": "__rankwire_location.require.resolve",
};

const ASKS_LOCATION = /import\s*\.\s*meta|__filename|__dirname|require\s*\.\s*(?:resolve|main)/;
const ASKS_IF_MAIN = /\b(?:require\.main *([!=])==? *module|module *([!=])==? *require\.main)\b(?!\.)/g;

function locationModule(path: string, isMain: boolean): string {
  const meta = { url: pathToFileURL(path).href, filename: path, dirname: dirname(path), main: isMain };
  return `
    import { createRequire, isBuiltin } from "node:module";
    import { pathToFileURL } from "node:url";
    const meta = ${JSON.stringify(meta)};
    const own = createRequire(meta.filename);
    meta.resolve = (name) => {
      if (isBuiltin(name)) return name.replace(/^(node:)?/, "node:");
      return /^(\\.*\\/|\\w+:)/.test(name) ? new URL(name, meta.url).href : pathToFileURL(own.resolve(name)).href;
    };
    export const __rankwire_location = { meta, require: own };
    export const ${OWN_IMPORT} = async (name, options) => import(meta.resolve(String(name)), options);`;
}

/** Answers `require.main === module` in place, in as many characters, so that no column moves. */
export function answerIfMain(source: string, isMain: boolean): string {
  return source.replace(ASKS_IF_MAIN, (question: string, sign?: string, otherSign?: string) =>
    String(((sign ?? otherSign) === "=") === isMain).padEnd(question.length),
  );
}

function redirectImports(source: string, places: readonly Location[]): string {
  const lines = source.split(/(?<=\r(?!\n)|[\n\u2028\u2029])/);
  for (const { line, column } of places) {
    // esbuild counts columns in bytes.
    const bytes = Buffer.from(lines[line - 1]!);
    bytes.write(OWN_IMPORT, column);
    lines[line - 1] = bytes.toString();
  }
  return lines.join("");
}

/** On the first line of code, so that no line moves. It does nothing in a rank that has no debugger. */
function stopAtStart(source: string): string {
  return source.replace(/^\uFEFF?(?:#!.*\r?\n)?/, "$&debugger;");
}

export function locationsPlugin(
  program: string,
  computedImports: readonly Location[],
  stopsAtStart: boolean,
): Plugin {
  return {
    name: "locations",
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: "file" }, async ({ path }) => {
        const source = await readFile(path, "utf8");
        const imports = computedImports.filter(({ file }) => resolve(file) === path);
        const finish = stopsAtStart && path === program ? stopAtStart : undefined;
        if (imports.length === 0 && !ASKS_LOCATION.test(source))
          return finish && { contents: finish(source), loader: "default" };
        // Imports are hoisted, so this one can stand last, where it moves no line.
        const addition = `\n;import { __rankwire_location, ${OWN_IMPORT} } from "${LOCATION}";`;
        const contents = answerIfMain(redirectImports(source, imports), path === program) + addition;
        return { contents: finish?.(contents) ?? contents, loader: "default" };
      });
      build.onResolve({ filter: new RegExp(`^${LOCATION}$`) }, ({ importer }) => ({
        path: importer,
        namespace: LOCATION,
      }));
      build.onLoad({ filter: /^/, namespace: LOCATION }, ({ path }) => ({
        contents: locationModule(path, path === program),
        loader: "js",
      }));
    },
  };
}
