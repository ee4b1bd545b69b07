// How reports say what ranks are doing.
import { describeSignature } from "../../../../lib/call-signature";
import { groupBy } from "../../../../lib/group-by";
import { formatRanks } from "../../../../lib/rank-list";
import type {
  LockClaim,
  Snapshot,
  UnreceivedMessage,
  Wait,
} from "../../../../proto/generated/rankwire/internal/v1/diagnosis";
import type { Scene } from "./scene";
import { framesInFlight } from "./wait-graph";

/** Past this many kinds of rank, peers are given relative to the rank, and past it again the rest is counted. */
const MOST_GROUPS = 12;
const MOST_CALLS = 3;

/** Says what a rank that gave no snapshot is doing. */
export type DescribeAbsent = (rank: number) => string;

export function formatSeconds(seconds: number): string {
  return `${seconds < 10 ? Number(seconds.toFixed(1)) : Math.round(seconds)} s`;
}

function describeCall(wait: Wait, peerText = String(wait.peer ?? "any")): string {
  const { name, scope, peerRole, tag, sequence, signature, site, title } = wait;
  if (title) return title;
  const peer = peerRole && `${peerRole} ${peerText}`;
  const tagText = tag === undefined ? (peerRole === "source" ? "tag any" : "") : `tag ${tag}`;
  const call = signature
    ? describeSignature(signature)
    : `${name}(${[peer, tagText].filter(Boolean).join(", ")})`;
  const place =
    sequence === undefined
      ? ` on ${scope}`
      : `, ${signature ? "collective" : "fence"} ${sequence} of ${scope}`;
  return `${call}${place}${site && `, at ${site}`}`;
}

function describeLock({ scope, target, shared }: LockClaim): string {
  return `the ${shared ? "shared" : "exclusive"} lock on ${target === undefined ? "all targets" : `target ${target}`} of ${scope}`;
}

/** Such as "rank+1", so that the ranks of a ring read alike. */
function relativePeer({ size }: Scene, rank: number, peer: number | undefined): string | undefined {
  if (peer === undefined) return undefined;
  const ahead = (peer - rank + size) % size;
  return ahead > size / 2 ? `rank-${size - ahead}` : `rank+${ahead}`;
}

function describeMessage(
  { data, source, tag, scope, difference }: UnreceivedMessage,
  sourceText = String(source),
): string {
  return `${data} from source ${sourceText} with tag ${tag} on ${scope}${difference && ` (only the ${difference} differs)`}`;
}

/** Ranks with the same text share a line, and those with none are left out. */
function groupedLines(
  ranks: readonly number[],
  describe: (rank: number, isRelative: boolean) => string,
): string[] {
  const group = (isRelative: boolean): [text: string, ranks: number[]][] =>
    [...groupBy(ranks, (rank) => describe(rank, isRelative))].filter(([text]) => text !== "");
  let groups = group(false);
  if (groups.length > MOST_GROUPS) {
    const relative = group(true);
    if (relative.length < groups.length) groups = relative;
  }
  const lines = groups.slice(0, MOST_GROUPS).map(([text, alike]) => `  ${formatRanks(alike)}: ${text}`);
  const rest = groups.slice(MOST_GROUPS).reduce((count, [, alike]) => count + alike.length, 0);
  return rest > 0 ? [...lines, `  and ${rest} more ranks`] : lines;
}

export class Wording {
  readonly #scene: Scene;
  readonly #describeAbsent: DescribeAbsent;
  /** Until then, timers of our own connections would be taken for the program's. */
  readonly #isAtRest: boolean;
  /** All ranks in one collective share one list of absentees. */
  readonly #lists = new Map<readonly number[], string>();

  constructor(scene: Scene, describeAbsent: DescribeAbsent = () => "computing") {
    this.#scene = scene;
    this.#describeAbsent = describeAbsent;
    this.#isAtRest = scene.snapshots.size === scene.ranks().length && framesInFlight(scene).length === 0;
  }

  /** Completes "rank 3: …". */
  doing(rank: number, isRelative = false): string {
    const snapshot = this.#scene.snapshots.get(rank);
    if (snapshot === undefined) return this.#describeAbsent(rank);
    if (snapshot.finalized) return snapshot.clientLeft ? "has exited" : "has finalized";
    const { waits, unfinishedCalls, outside, locks, lost } = snapshot;
    const parts = waits.slice(0, MOST_CALLS).map((wait) => this.#describeWait(snapshot, wait, isRelative));
    if (unfinishedCalls > parts.length)
      parts.push(`${unfinishedCalls - parts.length} more calls are unfinished`);
    if (lost) parts.unshift("awaits a promise that nothing can settle");
    else if (waits.length === 0)
      parts.push(`in no call${outside.length > 0 ? `, waits on ${outside.join(", ")}` : ""}`);
    else if (outside.length > 0 && this.#isAtRest) parts.push(`may be woken by ${outside.join(", ")}`);
    const held = locks.filter((claim) => claim.held).slice(0, MOST_CALLS);
    if (held.length > 0) parts.push(`holds ${held.map(describeLock).join(" and ")}`);
    return parts.join("; ");
  }

  /** Completes "rank 3: …", or is empty. While ranks are at work, a message that is no near miss is just early. */
  unreceived(rank: number, isRelative = false): string {
    const { unreceived = [], unreceivedCount = 0 } = this.#scene.snapshots.get(rank) ?? {};
    const messages = unreceived
      .filter(({ difference }) => this.#isAtRest || difference !== "")
      .map((message) =>
        describeMessage(message, isRelative ? relativePeer(this.#scene, rank, message.source) : undefined),
      );
    if (messages.length === 0) return "";
    if (unreceivedCount > messages.length) messages.push(`and ${unreceivedCount - messages.length} more`);
    return `has not received ${messages.join(", ")}`;
  }

  /** One indented line for each kind of rank, and then for each kind of message that is left over. */
  lines(ranks: readonly number[]): string[] {
    return [
      ...groupedLines(ranks, (rank, isRelative) => this.doing(rank, isRelative)),
      ...groupedLines(ranks, (rank, isRelative) => this.unreceived(rank, isRelative)),
    ];
  }

  #describeWait(snapshot: Snapshot, wait: Wait, isRelative: boolean): string {
    const peerText = isRelative ? relativePeer(this.#scene, snapshot.rank, wait.peer) : undefined;
    const call = describeCall(wait, peerText);
    if (peerText !== undefined && !wait.signature) return call;
    const awaited = this.#scene.awaitedBy(snapshot, wait);
    if (awaited === undefined) return `${call}, waits for any rank`;
    if (awaited.length === 0) return call;
    if (!this.#lists.has(awaited)) this.#lists.set(awaited, formatRanks(awaited));
    return `${call}, waits for ${this.#lists.get(awaited)!}`;
  }
}
