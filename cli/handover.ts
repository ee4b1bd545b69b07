import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { MpiError } from "../lib/errors";
import { PROGRAM_EXTENSION } from "./loader/program-file";
import { OWN_MANIFEST, ownVersion } from "./own-package";

const COMMANDS_WITH_PROGRAM: readonly (string | undefined)[] = ["run", "rank", "sim", "submit"];

interface PackageJson {
  readonly version?: string;
  readonly bin?: { readonly rankwire?: string };
}

function nearestCopy(folder: string): string | undefined {
  const manifest = join(folder, "node_modules", "rankwire", "package.json");
  if (existsSync(manifest)) return realpathSync(manifest);
  return dirname(folder) === folder ? undefined : nearestCopy(dirname(folder));
}

/**
 * If the program's project has its own rankwire, runs that copy's command line in this process and returns
 * true. It comes before parsing, because the other copy may know flags that this one does not.
 */
export function handOver([command, ...args]: readonly string[]): boolean {
  if (!COMMANDS_WITH_PROGRAM.includes(command)) return false;
  const program = args.find((arg) => PROGRAM_EXTENSION.test(arg) && existsSync(arg));
  const manifest = program === undefined ? undefined : nearestCopy(dirname(realpathSync(program)));
  if (manifest === undefined || manifest === realpathSync(OWN_MANIFEST)) return false;

  const { version, bin } = JSON.parse(readFileSync(manifest, "utf8")) as PackageJson;
  const main = bin?.rankwire === undefined ? undefined : join(dirname(manifest), bin.rankwire);
  if (main === undefined || !existsSync(main)) {
    throw new MpiError(
      "MPI_ERR_OTHER",
      `the program's project has its own rankwire ${version ?? ""} in ${dirname(manifest)}, which has no ` +
        `command for this one (${ownVersion()}) to hand over to. Install it again, or remove it.`,
    );
  }
  process.argv[1] = main;
  createRequire(manifest)(main);
  return true;
}
