import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Profiler } from "node:inspector";
import { join } from "node:path";
import { messageOf, MpiError } from "../../lib/errors";
import { PROFILE_VERSION, type RankProfile, samplesFile } from "../../services/rank/profiling/format";
import { writeOutput } from "../output-file";
import { joinCpuProfiles } from "./cpu-profile";
import { findingOf } from "./finding";
import type { ProfileFlags } from "./flags";
import { combine } from "./job-profile";
import { profilePage } from "./page";

function readProfile(path: string): RankProfile {
  try {
    const profile = JSON.parse(readFileSync(path, "utf8").trim()) as RankProfile;
    if (profile.version !== PROFILE_VERSION)
      throw new Error(`it is not a profile of version ${PROFILE_VERSION}`);
    const { rank, size, startMs, endMs, sites, stretches, functions, flows } = profile;
    if (
      ![rank, size, startMs, endMs].every(Number.isFinite) ||
      ![sites, stretches, functions, flows].every(Array.isArray)
    )
      throw new Error("parts of it are missing");
    return profile;
  } catch (thrown) {
    throw new MpiError("MPI_ERR_BAD_FILE", `cannot read ${path}: ${messageOf(thrown)}`);
  }
}

/** In rank order. If the folder has served several runs of a job, those of the last. */
function readProfiles(folder: string): RankProfile[] {
  let names: string[];
  try {
    names = readdirSync(folder).filter((name) => /^rank-\d+\.profile\.json$/.test(name));
  } catch (thrown) {
    throw new MpiError("MPI_ERR_IO", `cannot read the folder ${folder}: ${messageOf(thrown)}`);
  }
  const profiles = names.map((name) => readProfile(join(folder, name))).sort((a, b) => b.startMs - a.startMs);
  return profiles
    .filter(({ generation }) => generation === profiles[0]!.generation)
    .sort((a, b) => a.rank - b.rank);
}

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
