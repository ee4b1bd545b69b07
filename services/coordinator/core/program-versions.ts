import { groupBy } from "../../../lib/group-by";
import { formatRanks } from "../../../lib/rank-list";
import type { ProgramVersion } from "../../../proto/generated/rankwire/internal/v1/coordinator";

const MOST_LISTED = 8;
const SHOWN_DIGITS = 8;

/** The warning for a job whose ranks run different code. MPI allows that, but most often one copy is stale. */
export function describeMixedPrograms(programs: readonly (ProgramVersion | undefined)[]): string | undefined {
  const areSourcesKnown = programs.every((program) => !program || program.sourcesDigest !== undefined);
  const known = [...programs.keys()].filter((rank) => programs[rank]);
  const versions = groupBy(
    known,
    (rank) => programs[rank]![areSourcesKnown ? "sourcesDigest" : "mainDigest"]!,
  );
  if (versions.size < 2) return undefined;
  const listed = [...versions]
    .slice(0, MOST_LISTED)
    .map(
      ([digest, ranks]) =>
        `${programs[ranks[0]!]!.name} (${digest.slice(0, SHOWN_DIGITS)}) on ${formatRanks(ranks)}`,
    );
  if (versions.size > MOST_LISTED) listed.push(`and ${versions.size - MOST_LISTED} more`);
  return (
    `the ranks run different programs, or different versions of one: ${listed.join("; ")}. ` +
    "Unless that is meant, give every host the same files"
  );
}
