// A program is compiled once into one ES module, which any number of ranks then import. That is several
// times cheaper than a compiler or a loader thread in each rank.
import {
  build,
  type BuildFailure,
  type BuildOptions,
  formatMessages,
  type Location,
  type Message,
  type Metafile,
  type Plugin,
  stop,
} from "esbuild";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { MpiError } from "../../lib/errors";
import { EXEC_PROGRAM } from "../exec/flag";
import { OWN_LIBRARY } from "../own-package";
import { dependenciesPlugin } from "./dependencies";
import { LOCATION_NAMES, locationsPlugin } from "./locations";
import { writeWorkFile } from "./work-folder";

const MAX_ERRORS_SHOWN = 5;
export const COMPUTED_IMPORT = "unsupported-dynamic-import";

export interface CompileOptions {
  /** A folder of the caller's, by its real path, that receives the module. */
  readonly folder: string;
  /** The CommonJS file that stands for "rankwire". The default is the running copy. */
  readonly library?: string;
  /** The source map then holds the sources, and a debugger may be stopped at the program's first statement. */
  readonly debugging?: { readonly stopsAtStart: boolean } | undefined;
}

export interface CompiledProgram {
  /** The module's path. */
  readonly module: string;
  /** The paths of the project's files in it. */
  readonly sources: readonly string[];
}

type BuildReport = Pick<BuildFailure, "errors" | "warnings"> & { readonly metafile?: Metafile };

/** Has esbuild make one ES module, and resolve packages as Node does, not as a bundler would. */
export function likeNode(program: string): BuildOptions {
  const { values } = parseArgs({
    args: process.env.NODE_OPTIONS?.split(/\s+/) ?? [],
    options: { conditions: { type: "string", short: "C", multiple: true }, "no-addons": { type: "boolean" } },
    strict: false,
  });
  return {
    entryPoints: [program],
    bundle: true,
    format: "esm",
    platform: "node",
    // Those by which Node chooses among a package's exports, beside the ones that esbuild sets.
    conditions: [
      ...(values["no-addons"] ? [] : ["node-addons"]),
      ...(process.features.require_module ? ["module-sync"] : []),
      ...(values.conditions ?? []).map(String),
    ],
    mainFields: ["main"],
    ignoreAnnotations: true,
    keepNames: true,
    logLevel: "silent",
  };
}

/** The other inputs are the plugins' own modules, whose names start with a namespace. */
function sourcesIn({ inputs }: Metafile): string[] {
  return Object.keys(inputs)
    .map((name) => resolve(name))
    .filter((path) => existsSync(path));
}

/** Writes the module, unless there are errors. */
async function bundle(
  program: string,
  outfile: string,
  plugins: Plugin[],
  sourcesContent = false,
): Promise<BuildReport> {
  const requireFromProgram = `process.getBuiltinModule("module").createRequire(${JSON.stringify(program)})`;
  try {
    const built = await build({
      ...likeNode(program),
      outfile,
      target: `node${process.versions.node}`,
      treeShaking: false,
      sourcemap: "inline",
      sourcesContent,
      banner: { js: `const require = ${requireFromProgram};` },
      define: LOCATION_NAMES,
      logOverride: { [COMPUTED_IMPORT]: "warning" },
      plugins,
      metafile: true,
      // esbuild would report a full disk as an error in the program.
      write: false,
    });
    for (const { path, contents } of built.outputFiles) writeWorkFile(path, contents);
    return built;
  } catch (thrown) {
    const { errors, warnings = [] } = thrown as Partial<BuildFailure>;
    if (errors === undefined) throw thrown;
    return { errors, warnings };
  }
}

export async function compileError(errors: Message[]): Promise<MpiError> {
  const shown = errors.slice(0, MAX_ERRORS_SHOWN).map((error) => ({
    ...error,
    pluginName: "",
    // Advice on a bundler's options is of no use to someone who never chose one.
    notes: error.notes.filter(({ text }) => !text.includes("as external")),
  }));
  const texts = await formatMessages(shown, { kind: "error", color: false });
  if (errors.length > shown.length) texts.push(`… and ${errors.length - shown.length} more`);
  return new MpiError("MPI_ERR_BAD_FILE", `the program does not compile\n\n${texts.join("").trimEnd()}`);
}

/** Compiles `program`, a real path, with the project's files that it imports. */
export async function compileProgram(program: string, options: CompileOptions): Promise<CompiledProgram> {
  if (program === EXEC_PROGRAM) return { module: program, sources: [] };
  const outfile = join(options.folder, "program.mjs");
  const dependencies = dependenciesPlugin(program, options.library ?? OWN_LIBRARY);
  const { debugging } = options;
  const pass = (computed: Location[]): Promise<BuildReport> => {
    const locations = locationsPlugin(program, computed, debugging?.stopsAtStart === true);
    return bundle(program, outfile, [locations, dependencies], debugging !== undefined);
  };
  try {
    const first = await pass([]);
    // Only the parser can say where the computed imports are, so a program that has some takes two passes.
    const computed = first.warnings.flatMap(({ id, location }) => (id === COMPUTED_IMPORT && location) || []);
    const { errors, metafile } = computed.length === 0 ? first : await pass(computed);
    if (errors.length === 0) return { module: outfile, sources: sourcesIn(metafile!) };
    // This pass shows the user's text as it stands, without what the others added to it.
    const plainErrors = (await bundle(program, outfile, [dependencies])).errors;
    throw await compileError(plainErrors.length > 0 ? plainErrors : errors);
  } finally {
    await stop();
  }
}
