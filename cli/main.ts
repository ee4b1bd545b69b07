#!/usr/bin/env node
import { Command } from "commander";
import { algorithmsCommand } from "./commands/algorithms";
import { benchCommand } from "./commands/bench";
import { calibrateCommand } from "./commands/calibrate";
import { coordinatorCommand } from "./commands/coordinator";
import { rankCommand } from "./commands/rank";
import { replayCommand } from "./commands/replay";
import { reportCommand } from "./commands/report";
import { runCommand } from "./commands/run";
import { serveCommand } from "./commands/serve";
import { simCommand } from "./commands/sim";
import { statusCommand } from "./commands/status";
import { submitCommand } from "./commands/submit";
import { tuneCommand } from "./commands/tune";
import { windowCommand } from "./commands/window";
import { handOver } from "./handover";
import { ownVersion } from "./own-package";
import { reportRefusal, USAGE_EXIT_CODE } from "./refusal";
import { ignoreDebugSignal } from "./signals";

/** One line a command. A command's file imports its heavy code inside its action, as start-up time counts. */
const COMMANDS: readonly (() => Command)[] = [
  runCommand,
  submitCommand,
  serveCommand,
  rankCommand,
  statusCommand,
  simCommand,
  reportCommand,
  replayCommand,
  calibrateCommand,
  algorithmsCommand,
  tuneCommand,
  coordinatorCommand,
  windowCommand,
  benchCommand,
];

async function main(): Promise<void> {
  ignoreDebugSignal();
  if (handOver(process.argv.slice(2))) return;
  const rankwire = new Command("rankwire")
    .description("MPI for TypeScript")
    .version(ownVersion())
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, "rankwire:")) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT_CODE));
  for (const create of COMMANDS) rankwire.addCommand(create().copyInheritedSettings(rankwire));
  await rankwire.parseAsync();
}

main().catch((thrown: unknown) => (process.exitCode = reportRefusal(thrown)));
