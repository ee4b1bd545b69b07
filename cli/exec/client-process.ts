// The agent loads this file in an image that has nothing else of ours, so it imports only from Node.
import { type ChildProcess, spawn, type SpawnOptions } from "node:child_process";
import { delimiter } from "node:path";

export interface ClientOrders {
  readonly command: readonly string[];
  /** Added to the environment. */
  readonly variables: Readonly<Record<string, string>>;
}

/** A code, a signal, or else words that complete "the command …". */
export interface ClientExit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  readonly trouble?: string;
}

/** A command that a rank runs as its gRPC client. */
export interface ClientProcess {
  readonly exited: Promise<ClientExit>;
  kill(signal: NodeJS.Signals): void;
}

/** `pythonFolder` holds our Python package. */
export function spawnClient(
  { command: [file, ...args], variables }: ClientOrders,
  pythonFolder: string,
  options: SpawnOptions,
): { child: ChildProcess; exited: Promise<ClientExit> } {
  const { PYTHONPATH } = process.env;
  const env = {
    // Into a pipe, Python would hold its output back until it exits, and lose it if it is killed.
    PYTHONUNBUFFERED: "1",
    ...process.env,
    ...variables,
    PYTHONPATH: PYTHONPATH ? PYTHONPATH + delimiter + pythonFolder : pythonFolder,
  };
  const child = spawn(file!, args, { ...options, env });
  const exited = new Promise<ClientExit>((resolve) => {
    child.once("exit", (code, signal) => resolve({ code, signal }));
    // The codes are a shell's.
    child.on("error", ({ code, message }: NodeJS.ErrnoException) => {
      if (code === "ENOENT")
        resolve({ code: 127, signal: null, trouble: `could not be started: ${file!} was not found` });
      else resolve({ code: 126, signal: null, trouble: `could not be started: ${message}` });
    });
  });
  return { child, exited };
}
