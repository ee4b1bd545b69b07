import { Command } from "commander";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";
import { addInspectFlags, type InspectFlags, inspectionsFromFlags } from "../launch/inspect-flags";
import { findProgram } from "../loader/program-file";

export function runCommand(): Command {
  const command = new Command("run")
    .description("run a program on several ranks of this machine")
    .argument("<program>", "a .ts, .mts, .js or .mjs file")
    .argument("[args...]", "passed to every rank")
    .passThroughOptions();
  addInspectFlags(addJobFlags(command));
  return command.action(async (program: string, args: string[], flags: JobFlags & InspectFlags) => {
    const inspections = inspectionsFromFlags(flags, flags.ranks);
    const plan = { ...jobShape(flags), program: findProgram(program), args, inspections };
    const { runLocalJob } = await import("../launch/local-job.js");
    process.exitCode = await runLocalJob(plan);
  });
}
