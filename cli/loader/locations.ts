// In one compiled module, every file would think that it lies in the temporary folder. So each way to ask
// "where am I?" becomes a name, and each file that asks imports that name from a small module of its own.
import type { Plugin } from "esbuild";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";

const LOCATION = "rankwire-location";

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
    export const __rankwire_location = { meta, require: own };`;
}

/** Answers `require.main === module` in place, in as many characters, so that no column moves. */
function answerIfMain(source: string, isMain: boolean): string {
  return source.replace(ASKS_IF_MAIN, (question: string, sign?: string, otherSign?: string) =>
    String(((sign ?? otherSign) === "=") === isMain).padEnd(question.length),
  );
}

export function locationsPlugin(program: string): Plugin {
  return {
    name: "locations",
    setup(build) {
      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: "file" }, async ({ path }) => {
        const source = await readFile(path, "utf8");
        if (!ASKS_LOCATION.test(source)) return undefined;
        // Imports are hoisted, so this one can stand last, where it moves no line.
        const addition = `\n;import { __rankwire_location } from "${LOCATION}";`;
        return { contents: answerIfMain(source, path === program) + addition, loader: "default" };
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
