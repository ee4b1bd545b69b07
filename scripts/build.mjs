// Installs the build tools if they are missing, generates code and compiles to dist/.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);

function execute(command, ...args) {
  try {
    // Standard output stays clean for `npm pack --json`.
    execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], env: { ...process.env, PATH } });
  } catch ({ message }) {
    console.error(message);
    process.exit(1);
  }
}

/** tsc leaves behind what it made from a file that has since gone, and that would be packed. */
function removeStaleOutput() {
  for (const file of readdirSync(join(root, "dist"), { recursive: true })) {
    const source = file.replace(/\.(js|d\.ts)$/, ".ts");
    if (source !== file && !existsSync(join(root, source))) rmSync(join(root, "dist", file));
  }
}

// npm passes --global on to the npm that prepares the clone, and the two then overwrite each other's files.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === "true") {
  console.error(
    'To install rankwire globally from git, run: npm install --global "$(npm pack --silent URL)"',
  );
  process.exit(1);
}

if (!existsSync(join(root, "node_modules", "ts-proto"))) {
  console.error("Installing rankwire's dependencies…");
  // The npm that runs this script passes its settings down: --global or --dry-run must not apply to our tools.
  const undo = ["--include=dev", "--global=false", "--location=project", "--dry-run=false"];
  execute("npm", "ci", ...undo, "--prefix", root, "--ignore-scripts", "--no-audit", "--no-fund");
}
execute("buf", "generate", "proto", "--template", "proto/buf.gen.yaml");
execute(process.execPath, "scripts/generate-descriptors.mjs");
execute(process.execPath, "scripts/generate-kernels.mjs");
execute("tsc", "--project", "tsconfig.build.json");
removeStaleOutput();
execute(process.execPath, "scripts/bundle-library.mjs");
chmodSync(join(root, "dist/cli/main.js"), 0o755);
