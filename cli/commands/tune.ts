import { join } from "node:path";
import { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";
import { checkWritable } from "../output-file";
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
    if (!flags.check && flags.output !== "-") checkWritable(flags.output, "--output");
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
