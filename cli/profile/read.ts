import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, MpiError } from "../../lib/errors";
import { PROFILE_VERSION, type RankProfile } from "../../services/rank/profiling/format";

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
export function readProfiles(folder: string): RankProfile[] {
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
