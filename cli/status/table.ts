import { formatRanks } from "../../lib/rank-list";
import type { JobStatus, RankStatus } from "../../proto/generated/rankwire/internal/v1/diagnosis";
import { formatStacks } from "./stacks";

/** A larger job has one row for all ranks that are alike. */
const MOST_ROWS = 16;
const RECENT_CALLS = 3;

export interface ShownJob extends JobStatus {
  /** Of a local job. */
  readonly pid?: number;
  readonly program?: string;
}

function groupAlike(ranks: readonly RankStatus[]): RankStatus[][] {
  const groups = new Map<string | number, RankStatus[]>();
  for (const rank of ranks) {
    const key = ranks.length > MOST_ROWS ? `${rank.state} ${rank.doing}` : rank.rank;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(rank);
  }
  return [...groups.values()];
}

function rowsOf(alike: readonly RankStatus[]): string[][] {
  const { host, state, doing, recent } = alike[0]!;
  const hosts = new Set(alike.map((rank) => rank.host));
  const seconds = alike.reduce((longest, rank) => Math.max(longest, rank.seconds), 0);
  const busy = alike.reduce((sum, rank) => sum + rank.busy, 0) / alike.length;
  const row = [
    formatRanks(alike.map(({ rank }) => rank)).replace(/^ranks? /, ""),
    hosts.size > 1 ? `${hosts.size} hosts` : host,
    state,
    seconds > 0 ? `${seconds.toFixed(1)} s` : "",
    `${Math.round(100 * busy)}%`,
    doing,
  ];
  if (recent.length === 0) return [row];
  return [row, ["", "", "", "", "", `recent: ${recent.slice(-RECENT_CALLS).join(" → ")}`]];
}

function align(rows: readonly string[][]): string[] {
  const widths = rows[0]!.map((_, column) =>
    rows.reduce((most, row) => Math.max(most, row[column]!.length), 0),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join("  ")
      .trimEnd(),
  );
}

export function formatJob(
  { job, pid, program, state, size, detail, ranks, stragglers }: ShownJob,
  stacks = false,
): string {
  const origin = program === undefined ? "" : ` (${program}, pid ${pid!})`;
  const lines = [`job ${job}${origin}: ${state}${size > 0 ? `, ${size} rank${size === 1 ? "" : "s"}` : ""}`];
  if (detail !== "") lines.push(detail);
  if (ranks.length > 0) {
    lines.push(
      ...align([["RANK", "HOST", "STATE", "FOR", "BUSY", "DOING"], ...groupAlike(ranks).flatMap(rowsOf)]),
    );
    lines.push(`stragglers: ${stragglers.length > 0 ? formatRanks(stragglers) : "none"}`);
    if (stacks) lines.push(...formatStacks(ranks));
  }
  // Names and causes come from programs, and must not steer the terminal.
  return lines.join("\n").replace(/[^\P{Cc}\n]/gu, "?");
}
