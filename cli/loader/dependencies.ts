// Installed packages stay out of the compiled module, so that they find their own files and add-ons. As the
// module lies in a temporary folder, it names each of them by its full path.
import type { OnResolveResult, Plugin } from "esbuild";
import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";

const COMMONJS = "rankwire-commonjs";
const RESOLVING = Symbol("resolving");

function packageType(folder: string): unknown {
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest)) return dirname(folder) === folder ? undefined : packageType(dirname(folder));
  return (JSON.parse(readFileSync(manifest, "utf8").trim()) as { type?: unknown }).type;
}

function isEsModule(path: string): boolean {
  return path.endsWith(".mjs") || (path.endsWith(".js") && packageType(dirname(path)) === "module");
}

/** The folder of the installed package that holds a file. */
export function installedPackage(path: string): string | undefined {
  return /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path.replaceAll(sep, "/"))?.[0];
}

/** Through `require`, every name of a CommonJS module can be imported, not only those that Node can guess. */
function throughRequire(path: string): OnResolveResult {
  return { path, namespace: COMMONJS };
}

export function dependenciesPlugin(program: string, library: string): Plugin {
  const isLeftToNode = (path: string): boolean =>
    path.endsWith(".node") ||
    (/\.[cm]?js$/.test(path) && ![undefined, installedPackage(program)].includes(installedPackage(path)));

  return {
    name: "dependencies",
    setup(build) {
      build.onResolve(
        { filter: /^/ },
        async ({ path, kind, importer, namespace, resolveDir, pluginData }) => {
          if (pluginData === RESOLVING || kind === "entry-point" || isBuiltin(path)) return undefined;
          if (namespace === COMMONJS) return { path, external: true };
          if (path === "rankwire") return throughRequire(library);

          const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: RESOLVING });
          if (found.errors.length > 0 || !isLeftToNode(found.path)) return undefined;
          if (kind === "require-call" || kind === "require-resolve")
            return { path: found.path, external: true };
          if (!isEsModule(found.path)) return throughRequire(found.path);
          return { path: pathToFileURL(found.path).href, external: true };
        },
      );
      build.onLoad({ filter: /^/, namespace: COMMONJS }, ({ path }) => ({
        contents: `module.exports = require(${JSON.stringify(path)});`,
        loader: "js",
      }));
    },
  };
}
