// Jobs whose program is a gRPC client.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type JobOptions, ROOT, scratchFolder, startRankwire } from "./launch";

export const PYTHON = "/usr/bin/python3";

/** A new folder with these files, in which Node finds the built package. */
export function projectFolder(files: Record<string, string>): string {
  const folder = scratchFolder(files);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules", "rankwire"));
  return folder;
}

export function startExec(size: number, command: string[], { flags = [], ...options }: JobOptions = {}) {
  return startRankwire(["run", "-n", String(size), ...flags, "--exec", ...command], options);
}

/** Each client runs `body`, which starts on line 1 and sees `world`. */
export function startNodeClients(size: number, body: string, options: JobOptions = {}) {
  const source = `import { connect } from "rankwire/client"; const world = await connect(); ${body}\n`;
  return startExec(size, ["node", "client.mjs"], {
    cwd: projectFolder({ "client.mjs": source }),
    ...options,
  });
}

/** Each client runs `body`, which starts on line 2 and sees `MPI`, `world` and `rank`. */
export function startPythonClients(size: number, body: string, { python = PYTHON, ...options } = {}) {
  const head = "from rankwire import MPI; world = MPI.COMM_WORLD; rank = world.rank";
  const cwd = scratchFolder({ "client.py": `${head}\n${body.replace(/^\n/, "")}\n` });
  return startExec(size, [python, "client.py"], { cwd, ...options });
}
