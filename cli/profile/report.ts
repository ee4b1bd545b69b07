import { existsSync, readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { join } from "node:path";
import { samplesFile } from "../../services/rank/profiling/format";
import { writeOutput } from "../output-file";
import { joinCpuProfiles } from "./cpu-profile";
import { findingOf } from "./finding";
import type { ProfileFlags } from "./flags";
import { combine } from "./job-profile";
import { profilePage } from "./page";
import { readProfiles } from "./read";

function writeCpuProfile(folder: string, rank: number, target: string): void {
  const path = join(folder, samplesFile(rank));
  if (!existsSync(path)) return;
  // The last line is empty, or was cut short by a kill.
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  const profile = joinCpuProfiles(lines.map((line) => JSON.parse(line) as Profiler.Profile));
  writeOutput(join(target, `rank-${rank}.cpuprofile`), JSON.stringify(profile));
}

/** Writes what the flags ask for from the files that ranks have left in `folder`. False if there are none. */
export function writeReport(
  folder: string,
  name: string,
  { profile, cpuProfiles }: ProfileFlags,
  exitCode = 0,
): boolean {
  const profiles = readProfiles(folder);
  if (profiles.length === 0) return false;
  if (profile !== undefined) {
    const job = combine(profiles);
    const finding = findingOf(job);
    writeOutput(profile, profilePage(name, job, finding, exitCode));
    // Names come from programs, and must not steer the terminal.
    process.stderr.write(`rankwire: wrote ${profile}. ${finding.replace(/\p{Cc}/gu, "?")}\n`);
  }
  if (cpuProfiles !== undefined) for (const { rank } of profiles) writeCpuProfile(folder, rank, cpuProfiles);
  return true;
}
