// Installs the build tools if they are missing, generates code and compiles to dist/.
import { execFileSync, execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

function orExit(execute) {
  try {
    // Standard output stays clean for `npm pack --json`.
    execute({ cwd: root, stdio: ["ignore", 2, 2] });
  } catch ({ message }) {
    console.error(message);
    process.exit(1);
  }
}

/** Tools are started by their scripts, because on Windows their commands are .cmd files, which only a shell can run. */
function runScript(path, ...args) {
  orExit((options) => execFileSync(process.execPath, [path, ...args], options));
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
  const undo = "--include=dev --global=false --location=project --dry-run=false --prefix .";
  orExit((options) => execSync(`npm ci ${undo} --ignore-scripts --no-audit --no-fund`, options));
}
runScript("node_modules/@bufbuild/buf/bin/buf", "generate", "proto", "--template", "proto/buf.gen.yaml");
runScript("scripts/generate-descriptors.mjs");
runScript("scripts/generate-kernels.mjs");
runScript("node_modules/typescript/bin/tsc", "--project", "tsconfig.build.json");
removeStaleOutput();
runScript("scripts/bundle-library.mjs");
chmodSync(join(root, "dist/cli/main.js"), 0o755);
