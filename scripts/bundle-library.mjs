// Joins the library's compiled files into one, which a rank loads in a third of the time. It is what
// `require("rankwire")` gives. Commands, and the threads that the library starts, use the separate files.
import { build } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const dist = fileURLToPath(new URL("../dist", import.meta.url));
const index = join(dist, "index.js");

/** A module that finds files beside itself keeps the folder that it came from. */
const ownFolders = {
  name: "own-folders",
  setup({ onLoad }) {
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      const folder = `require("node:path").join(__dirname, ${JSON.stringify(relative(dist, dirname(path)))})`;
      return { contents: readFileSync(path, "utf8").replaceAll("__dirname", folder) };
    });
  },
};

await build({
  entryPoints: [index],
  outfile: join(dist, "bundle.js"),
  absWorkingDir: dist,
  bundle: true,
  platform: "node",
  packages: "external",
  plugins: [ownFolders],
});

// For `import`, Node scans a CommonJS file for its names, and in the bundle it would find those of every module.
const names = Object.keys(createRequire(index)(index));
const lines = names.map((name) => `exports.${name} = bundle.${name};`);
writeFileSync(
  join(dist, "rankwire.js"),
  [
    '"use strict";',
    'const bundle = require("./bundle.js");',
    'Object.defineProperty(exports, "__esModule", { value: true });',
    ...lines,
    "",
  ].join("\n"),
);
