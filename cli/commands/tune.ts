import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { messageOf, MpiError } from "../../lib/errors";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";
import { addTuneFlags, type TuneFlags, tuneArguments } from "../tune/flags";

export function tuneCommand(): Command {
  const command = new Command("tune").description(
    "time every algorithm on real ranks, and write the rules for `run --tuning`",
  );
  return addJobFlags(addTuneFlags(command)).action(async (flags: JobFlags & TuneFlags) => {
    if (flags.ranks < 2)
      throw new MpiError("MPI_ERR_ARG", "one rank sends no messages: tune with -n 2 or more");
    const { familiesNamed } = await import("../tune/measure.js");
    familiesNamed(flags.collectives);
    if (!flags.check && flags.output !== "-") checkWritable(flags.output);
    const { runLocalJob } = await import("../launch/local-job.js");
    const program = join(__dirname, "..", "tune", "program.js");
    process.exitCode = await runLocalJob({
      ...jobShape(flags),
      program,
      args: tuneArguments(flags),
      isBuiltIn: true,
    });
  });
}

/** Now, and not after minutes of measuring. */
function checkWritable(path: string): void {
  try {
    if (existsSync(path) && statSync(path).isDirectory()) throw new Error("it is a folder");
    accessSync(dirname(resolve(path)), constants.W_OK);
  } catch (cause) {
    throw new MpiError("MPI_ERR_ARG", `cannot write ${path} (${messageOf(cause)}): change --output`);
  }
}
