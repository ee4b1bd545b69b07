// node scripts/stage-package.mjs FOLDER
// Fills a new folder with what the image holds at /app: the built package and its production dependencies.
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const readJson = (name) => JSON.parse(readFileSync(join(root, name), "utf8"));

function refuse(message) {
  console.error(`stage-package: ${message}`);
  process.exit(2);
}

const [folder] = process.argv.slice(2);
const { files, main } = readJson("package.json");
if (folder === undefined) refuse("name the folder to fill");
if (existsSync(folder) && readdirSync(folder).length > 0) refuse(`${folder} is not empty`);
if (!existsSync(join(root, main))) refuse("run `npm run build` first");

function copy(path, filter) {
  cpSync(join(root, path), join(folder, path), { recursive: true, filter });
}

for (const path of ["package.json", "LICENSE", ...files.filter((entry) => !entry.startsWith("!"))])
  copy(path, (file) => !/(\.tsbuildinfo|__pycache__)$/.test(file));

// A nested package has an entry of its own, and an optional one may be for another platform.
for (const [path, { dev, optional, devOptional }] of Object.entries(readJson("package-lock.json").packages)) {
  if (path === "" || dev || ((optional || devOptional) && !existsSync(join(root, path)))) continue;
  copy(path, (file) => basename(file) !== "node_modules");
}
