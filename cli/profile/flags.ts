import { type Command, Option } from "commander";
import { basename } from "node:path";
import { MpiError, toFailure } from "../../lib/errors";
import type { Settings } from "../../lib/settings";
import { makeWorkFolder } from "../loader/work-folder";
import { checkWritable, makeWritableFolder } from "../output-file";

export interface ProfileFlags {
  readonly profile?: string | undefined;
  readonly cpuProfiles?: string | undefined;
}

export function addProfileFlags(command: Command): Command {
  const options = [
    new Option("--profile <file.html>", "write a page that shows where the time went"),
    new Option("--cpu-profiles <folder>", "write V8's profile of each rank there, as rank-N.cpuprofile"),
  ];
  for (const option of options) command.addOption(option.conflicts("profileFolder"));
  return command;
}

export function checkProfileFlags({ profile, cpuProfiles }: ProfileFlags): void {
  // In `--profile main.ts data.txt`, the page would take the program's place.
  if (profile !== undefined && !/\.html?$/i.test(profile))
    throw new MpiError(
      "MPI_ERR_ARG",
      `--profile takes the page to write, such as report.html, not ${JSON.stringify(profile)}`,
    );
  if (cpuProfiles !== undefined) makeWritableFolder(cpuProfiles, "--cpu-profiles");
  checkWritable(profile, "--profile");
}

/**
 * Runs a job, and then writes the profile that the flags ask for. `runJob` must give the ranks `settings`, and see
 * that their files end up in `settings.profileFolder`. It resolves with the job's exit code.
 */
export async function withProfile(
  program: string,
  flags: ProfileFlags,
  runJob: (settings: Partial<Settings>) => Promise<number>,
): Promise<number> {
  if (flags.profile === undefined && flags.cpuProfiles === undefined) return runJob({});
  checkProfileFlags(flags);
  const profileFolder = makeWorkFolder();
  const exitCode = await runJob({ profileFolder, profileSamples: flags.cpuProfiles !== undefined });
  try {
    const { writeReport } = await import("./report.js");
    if (!writeReport(profileFolder, basename(program), flags, exitCode))
      process.stderr.write(
        "rankwire: there is no profile, because the job ended before any rank had saved one\n",
      );
    return exitCode;
  } catch (thrown) {
    process.stderr.write(`rankwire: ${toFailure(thrown).detail}\n`);
    return exitCode || 1;
  }
}
