// The chart takes a program as one file, so a project travels with its packages inside that file.
import { build, type BuildFailure, type Message, type Plugin, stop } from "esbuild";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { MpiError } from "../../lib/errors";
import { compileError, COMPUTED_IMPORT, likeNode } from "../loader/compile";
import { installedPackage } from "../loader/dependencies";
import { answerIfMain } from "../loader/locations";

/** The chart's limit, which keeps a release within what Helm can store. */
const MAX_PROGRAM_BYTES = 500_000;
const COMPUTED_REQUIRE = "unsupported-require-call";
const LOADS_ADD_ON = /["'](?:bindings|node-gyp-build(?:-optional-packages)?|(?:@mapbox\/)?node-pre-gyp)["']/;
const LOOKS_BESIDE_ITSELF =
  /__dirname|import\.meta\.dirname|new URL\([^()]*import\.meta\.url|createRequire\(/;

export interface Bundle {
  readonly text: string;
  /** What may be missing in the pods. */
  readonly warnings: readonly string[];
}

function needsImage(reason: string): MpiError {
  return new MpiError(
    "MPI_ERR_BAD_FILE",
    `this project needs an image of its own: ${reason}. Build one from rankwire's image, and run it with ` +
      "helm install --set image.repository=NAME,programPath=PATH",
  );
}

/** A package by its name, and a file of the project by its path. */
function describeFile(path: string): string {
  const folder = installedPackage(path);
  return folder ? `the package ${folder.replace(/^.*\/node_modules\//, "")}` : relative(process.cwd(), path);
}

/** Finds the files that cannot travel, and those that may look for others that do not. */
function inspection(program: string, native: Set<string>, warnings: Set<string>): Plugin {
  return {
    name: "inspection",
    setup(build) {
      build.onResolve({ filter: /\.node$/ }, ({ importer }) => {
        native.add(describeFile(importer));
        return { external: true };
      });
      build.onLoad({ filter: /\.(?:[cm]?[jt]sx?|node)$/, namespace: "file" }, async ({ path }) => {
        const source = path.endsWith(".node") ? "" : await readFile(path, "utf8");
        const folder = installedPackage(path);
        const isBuilt = folder !== undefined && existsSync(join(folder, "binding.gyp"));
        if (path.endsWith(".node") || isBuilt || (folder && LOADS_ADD_ON.test(source))) {
          native.add(describeFile(path));
          return { contents: "module.exports = {};", loader: "js" };
        }
        if (LOOKS_BESIDE_ITSELF.test(source))
          warnings.add(
            `${describeFile(path)} may read files beside its code, which only an image would hold`,
          );
        return { contents: answerIfMain(source, path === program), loader: "default" };
      });
    },
  };
}

/** Bundles `program`, a real path, with all that it imports but rankwire. */
export async function bundleProject(program: string): Promise<Bundle> {
  const [native, warnings] = [new Set<string>(), new Set<string>()];
  const pass = async (isCompact: boolean): Promise<{ text: string; messages: Message[] }> => {
    const built = await build({
      ...likeNode(program),
      // Stack traces then name files as they stand beside the program.
      absWorkingDir: dirname(program),
      outfile: "program.mjs",
      external: ["rankwire"],
      minify: isCompact,
      sourcemap: isCompact ? false : "inline",
      sourcesContent: false,
      logOverride: { [COMPUTED_IMPORT]: "warning", [COMPUTED_REQUIRE]: "warning" },
      plugins: [inspection(program, native, warnings)],
      write: false,
    }).catch(async (thrown: unknown) => {
      const { errors } = thrown as Partial<BuildFailure>;
      throw errors === undefined ? thrown : await compileError(errors);
    });
    return { text: built.outputFiles[0]!.text, messages: built.warnings };
  };
  try {
    const readable = await pass(false);
    if (native.size > 0) throw needsImage(`there is native code in ${[...native].sort().join(", and in ")}`);
    for (const { id, location } of readable.messages) {
      if (location && [COMPUTED_IMPORT, COMPUTED_REQUIRE].includes(id)) {
        const file = describeFile(join(dirname(program), location.file));
        warnings.add(`${file} loads a module by a computed name, which only an image would hold`);
      }
    }
    if (Buffer.byteLength(readable.text) <= MAX_PROGRAM_BYTES)
      return { text: readable.text, warnings: [...warnings] };
    const { text } = await pass(true);
    const bytes = Buffer.byteLength(text);
    if (bytes > MAX_PROGRAM_BYTES)
      throw needsImage(`with its packages it takes ${bytes} bytes, and a release holds ${MAX_PROGRAM_BYTES}`);
    return {
      text,
      warnings: [...warnings, "the program is minified to fit, so its stack traces name no files"],
    };
  } finally {
    await stop();
  }
}
