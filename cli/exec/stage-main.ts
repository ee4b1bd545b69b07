// Fills a folder with all that the agent needs in any Linux image, even an empty one: Node with its libraries and
// their loader, the agent itself, and the Python package. The argument is the folder.
import { copyFileSync, cpSync, mkdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { OWN_MANIFEST } from "../own-package";

const folder = process.argv[2]!;
const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };

mkdirSync(join(folder, "lib"), { recursive: true });
for (const path of sharedObjects.filter((name) => isAbsolute(name))) {
  copyFileSync(path, join(folder, "lib", basename(path)));
  if (basename(path).startsWith("ld-")) copyFileSync(path, join(folder, "ld.so"));
}
copyFileSync(process.execPath, join(folder, "node"));
for (const name of ["agent-main.js", "client-process.js"])
  copyFileSync(join(__dirname, name), join(folder, name));
cpSync(join(dirname(OWN_MANIFEST), "clients", "python"), join(folder, "python"), { recursive: true });
