import { MAX_RANKS } from "../../../lib/protocol";
import type { Resume } from "../../../proto/generated/rankwire/internal/v1/coordinator";
import type { RankRequest } from "./attendee";

/** Every list of world ranks in a request. */
function rankLists(request: RankRequest): (readonly number[])[] {
  switch (request.$case) {
    case "revoke":
    case "agree":
      return [request.value.members];
    case "peerLost":
      return [[request.value.rank]];
    case "pulse": {
      const { snapshot } = request.value;
      if (snapshot === undefined) return [];
      return [snapshot.awaitedRanks, ...snapshot.waits.map(({ awaitedRanks }) => awaitedRanks)];
    }
    default:
      return [];
  }
}

/** What no rank of a job of `size` would send. The rest of the coordinator looks ranks up unchecked. */
export function malformation(request: RankRequest, size: number): string | undefined {
  for (const ranks of rankLists(request)) {
    if (ranks.length > size) return `it lists ${ranks.length} ranks of ${size}`;
    const stranger = ranks.find((rank) => rank >= size);
    if (stranger !== undefined) return `there is no rank ${stranger} in a job of ${size}`;
  }
  return undefined;
}

export function resumeMalformation({ roster, failures, decisions }: Resume): string | undefined {
  const size = roster?.members.length ?? 0;
  const ranks = [roster?.rank ?? 0, ...failures.map(({ rank }) => rank)];
  const isSound =
    size <= MAX_RANKS &&
    ranks.every((rank) => rank < size) &&
    (roster?.vigilance?.leaseSeconds ?? 1) > 0 &&
    decisions.every(({ request }) => request?.message && malformation(request.message, size) === undefined);
  return isSound ? undefined : "this rank sent the coordinator a malformed resume";
}
