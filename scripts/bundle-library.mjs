// Joins the library's sources into one file and one scope, which a rank loads and warms up sooner. It is what
// `require("rankwire")` gives. Commands, and the threads that the library starts, use the separate files.
import { build } from "esbuild";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "dist");
const index = join(dist, "index.js");

/** A module that finds files beside itself keeps the folder that it came from. */
const ownFolders = {
  name: "own-folders",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const folder = `require("node:path").join(__dirname, ${JSON.stringify(relative(root, dirname(path)))})`;
      return { contents: readFileSync(path, "utf8").replaceAll("__dirname", folder), loader: "ts" };
    });
  },
};

/** A rank splices its calls, so it needs none of grpc-js, which takes longer to load than all the rest. */
const withoutGrpcClients = {
  name: "without-grpc-clients",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@grpc\/grpc-js$/ }, ({ path }) => ({ path, external: true, sideEffects: false }));
    onLoad({ filter: /[\\/]proto[\\/]generated[\\/]/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll(
        /= (?=makeGenericClientConstructor)/g,
        "= /* @__PURE__ */ ",
      ),
      loader: "ts",
    }));
  },
};

await build({
  entryPoints: ["index.ts"],
  outfile: join(dist, "bundle.js"),
  absWorkingDir: root,
  target: "node20",
  bundle: true,
  platform: "node",
  packages: "external",
  plugins: [withoutGrpcClients, ownFolders],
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
