import { pathToFileURL } from "node:url";

export interface LoadableProgram {
  /** What `compileProgram` made. */
  readonly module: string;
  /** The user's file. */
  readonly program: string;
  readonly args: readonly string[];
}

/** Runs a compiled program in this process or thread, as if Node had been started on the user's file. */
export async function loadProgram({ module, program, args }: LoadableProgram): Promise<void> {
  process.argv = [process.execPath, program, ...args];
  process.setSourceMapsEnabled(true);
  await import(pathToFileURL(module).href);
}
