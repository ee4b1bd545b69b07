// Installs the build tools if they are missing, generates code and compiles to dist/.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const PATH = [join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter);

function execute(command, ...args) {
  // Standard output stays clean for `npm pack --json`.
  execFileSync(command, args, { cwd: root, stdio: ["ignore", 2, 2], env: { ...process.env, PATH } });
}

if (!existsSync(join(root, "node_modules", "ts-proto"))) {
  // A global install from git passes its own settings down, and they must not apply to our tools.
  execute(
    "npm",
    "ci",
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--location=project",
    "--prefix",
    root,
  );
}
execute("buf", "generate", "proto", "--template", "proto/buf.gen.yaml");
execute(process.execPath, "scripts/generate-kernels.mjs");
execute("tsc", "--project", "tsconfig.build.json");
if (existsSync(join(root, "dist/cli/main.js"))) chmodSync(join(root, "dist/cli/main.js"), 0o755);
