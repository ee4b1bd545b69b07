import { MpiError } from "../../lib/errors";
import { channelOf } from "../../services/rank/api/communicators/state";
import type { Session } from "../../services/rank/session";
import type { Player } from "./player";
import type { ReplayRequest } from "./requests";
import { quoted } from "./trace";

const MOST_RANKS_SHOWN = 8;
const MOST_MESSAGES_SHOWN = 3;

function whereabouts({ state, line }: Player): string {
  if (state === "done") return "has come to the end of its lines";
  const place = `${line!.path}:${line!.number}`;
  return state === "playing"
    ? `is stuck at ${place} ${quoted(line!.text)}`
    : `is stuck after its last line, ${place}`;
}

function describeRequest({ kind, source, dest, tag }: ReplayRequest, players: readonly Player[]): string {
  const peer = kind === "send" ? dest : source;
  const tagged = tag === undefined ? "any tag" : `tag ${tag}`;
  const who = typeof peer === "number" ? `rank ${peer}` : "any rank";
  const need =
    kind === "send"
      ? `its send to ${who} with ${tagged} is too large to detach or synchronous, and has no matching receive`
      : `its receive from ${who} with ${tagged} has no matching send`;
  return typeof peer === "number" ? `${need}; ${who} ${whereabouts(players[peer]!)}` : need;
}

/** Tells where each rank stands, what it lacks, and what has come for it that it did not ask for. */
export function explainStuckTrace(players: readonly Player[], sessions: readonly Session[]): MpiError {
  const stuck = players.filter(({ state }) => state !== "done");
  const done = players.length - stuck.length;
  const lines = stuck.slice(0, MOST_RANKS_SHOWN).flatMap((player) => {
    const { rank } = player.world;
    const needs = [...player.requests.unsettled].map((request) => describeRequest(request, players));
    const { matcher } = channelOf(sessions[rank]!.world).mailbox;
    const strays = matcher
      .unreceived()
      .map(
        ({ envelope: { source, tag } }) =>
          `it has not received a message from rank ${source} with tag ${tag}`,
      );
    if (needs.length === 0)
      needs.push(`not every rank has come to this collective${done > 0 ? `; ${done} never will` : ""}`);
    const details = [needs, strays].flatMap((list) => list.slice(0, MOST_MESSAGES_SHOWN));
    return [`  rank ${rank} ${whereabouts(player)}`, ...details.map((detail) => `    ${detail}`)];
  });
  if (stuck.length > MOST_RANKS_SHOWN) lines.push(`  and ${stuck.length - MOST_RANKS_SHOWN} more ranks`);
  return new MpiError("MPI_ERR_PENDING", ["deadlock: the trace cannot go on", ...lines].join("\n"));
}
