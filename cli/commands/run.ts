import { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { PLACEMENT_SETTINGS } from "../../lib/settings/table";
import { addExecFlag, type ExecFlags, programToRun } from "../exec/flag";
import { addJobFlags, type JobFlags, jobShape } from "../job-flags";
import { addInspectFlags, type InspectFlags, inspectionsFromFlags } from "../launch/inspect-flags";
import { addProfileFlags, type ProfileFlags, withProfile } from "../profile/flags";
import { addSettingFlags } from "../setting-flags";

interface RunFlags extends JobFlags, InspectFlags, ExecFlags, ProfileFlags {
  readonly stdin?: string;
  readonly restarts?: number;
}

function inputRank({ stdin = "0", ranks }: RunFlags): number | "none" {
  if (stdin === "none") return stdin;
  if (/^\d+$/.test(stdin) && Number(stdin) < ranks) return Number(stdin);
  const detail = `--stdin must be a rank from 0 to ${ranks - 1}, or none, not ${JSON.stringify(stdin)}`;
  throw new MpiError("MPI_ERR_ARG", detail);
}

/** `onCause` takes the first cause of a failure, which is otherwise printed. */
export function runCommand(onCause?: (cause: string) => void): Command {
  const command = new Command("run")
    .description("run a program on several ranks of this machine")
    .argument("<program>", "a .ts, .mts, .js or .mjs file")
    .argument("[args...]", "passed to every rank")
    .option("--stdin <rank>", "the rank that gets standard input, or none (default: 0)")
    .passThroughOptions();
  addSettingFlags(command, { restarts: PLACEMENT_SETTINGS.restarts }, "Options:");
  addInspectFlags(addJobFlags(addProfileFlags(addExecFlag(command))));
  return command.action(async (program: string, args: string[], flags: RunFlags) => {
    const inspections = inspectionsFromFlags(flags, flags.ranks);
    const plan = {
      ...jobShape(flags),
      ...programToRun(program, args, flags),
      inspections,
      onCause,
      inputRank: inputRank(flags),
      restarts: flags.restarts,
    };
    const { runLocalJob } = await import("../launch/local-job.js");
    process.exitCode = await withProfile(program, flags, (settings) =>
      runLocalJob({ ...plan, settings: { ...plan.settings, ...settings } }),
    );
  });
}
