import { Command } from "commander";
import { LAST_PORT } from "../../lib/address";
import { MpiError } from "../../lib/errors";
import { CLIENT_SETTINGS } from "../../lib/settings/table";
import { type AccessFlags, accessFromFlags, addAccessFlags } from "../access-flags";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";
import { findProgram } from "../loader/program-file";
import { addSettingFlags, countFlag, settingsFromFlags } from "../setting-flags";

interface ServeFlags extends JobFlags, AccessFlags {
  readonly port: number;
  readonly programRanks?: number;
}

async function serve(program: string | undefined, args: string[], flags: ServeFlags): Promise<void> {
  const { port, ranks, programRanks = program === undefined ? 0 : 1 } = flags;
  if (program === undefined && programRanks > 0)
    throw new MpiError("MPI_ERR_ARG", "--program-ranks needs a program: name its file after the options");
  if (programRanks >= ranks) {
    const detail = `the program takes ${programRanks} of ${ranks} ranks, which leaves none for clients: raise -n`;
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  if (port + ranks - 1 > LAST_PORT)
    throw new MpiError("MPI_ERR_ARG", `${ranks} ports from ${port} would pass ${LAST_PORT}: lower --port`);
  const shape = jobShape(flags);
  const settings = {
    ...shape.settings,
    ...settingsFromFlags(flags, CLIENT_SETTINGS),
    ...accessFromFlags(flags),
  };
  const plan = {
    port,
    programRanks,
    program: program === undefined ? undefined : findProgram(program),
    args,
  };
  const { serveWorld } = await import("../rank/serve-world.js");
  process.exitCode = await serveWorld({ ...shape, settings }, plan);
}

export function serveCommand(): Command {
  const command = new Command("serve")
    .description("start a world on this machine for gRPC clients to drive")
    .argument(
      "[program]",
      "a .ts, .mts, .js or .mjs file that the first ranks run, beside the clients' ranks",
    )
    .argument("[args...]", "passed to the program")
    .option("--port <p>", "rank i listens on 127.0.0.1, port p + i", countFlag("--port", LAST_PORT), 7000)
    .option(
      "--program-ranks <k>",
      "how many ranks run the program (default: 1)",
      countFlag("--program-ranks", LAST_PORT),
    )
    .passThroughOptions()
    .addHelpText(
      "after",
      "\nWithout RANKWIRE_TOKEN or a token flag, the world gets a fresh token, in a file.",
    );
  return addSettingFlags(addJobFlags(addAccessFlags(command)), CLIENT_SETTINGS).action(serve);
}
