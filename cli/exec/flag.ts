// `--exec`: the ranks run a program of ours, whose arguments are the command.
import { join } from "node:path";
import type { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { readSettings } from "../../lib/settings";
import { findProgram } from "../loader/program-file";

export const EXEC_PROGRAM = join(__dirname, "exec-main.js");

export interface ExecFlags {
  readonly exec?: boolean;
}

function checkExec(command: Command): void {
  const { exec, ranksPerProcess } = command.opts<ExecFlags & { ranksPerProcess?: unknown }>();
  if (!exec) return;
  if (!command.args[0])
    throw new MpiError("MPI_ERR_ARG", "--exec needs a command, such as: --exec python3 train.py");
  if (Number(ranksPerProcess ?? readSettings(process.env).ranksPerProcess) > 1)
    throw new MpiError(
      "MPI_ERR_ARG",
      "with --exec each rank has a process to itself: drop --ranks-per-process",
    );
}

export function addExecFlag(command: Command): Command {
  return command
    .option(
      "--exec",
      "all that follows is a command in any language, which each rank runs as its gRPC client",
    )
    .hook("preAction", (_, action) => checkExec(action));
}

export function programToRun(
  first: string,
  rest: readonly string[],
  { exec }: ExecFlags,
): { program: string; args: readonly string[] } {
  return exec
    ? { program: EXEC_PROGRAM, args: [first, ...rest] }
    : { program: findProgram(first), args: rest };
}
