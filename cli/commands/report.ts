import { basename, resolve } from "node:path";
import { Command } from "commander";
import { MpiError } from "../../lib/errors";
import { addProfileFlags, checkProfileFlags, type ProfileFlags } from "../profile/flags";

export function reportCommand(): Command {
  const command = new Command("report")
    .description("make a profile from the files that ranks have left in RANKWIRE_PROFILE_FOLDER")
    .argument("<folder>", "holds the files of all ranks");
  return addProfileFlags(command).action(async (folder: string, flags: ProfileFlags) => {
    if (flags.profile === undefined && flags.cpuProfiles === undefined)
      throw new MpiError("MPI_ERR_ARG", "say what to write, such as --profile report.html");
    checkProfileFlags(flags);
    const { writeReport } = await import("../profile/report.js");
    if (!writeReport(folder, basename(resolve(folder)), flags))
      throw new MpiError("MPI_ERR_ARG", `${folder} holds no file such as rank-0.profile.json`);
  });
}
