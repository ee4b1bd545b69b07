import { formatBytes } from "../../../../lib/quantities";
import type { Collective } from "./registry";

/** Both ends are included. */
export type Range = readonly [least: number, most: number];

/** When to use an algorithm. A limit that is left out always holds. */
export interface Rule {
  readonly algorithm: string;
  readonly ranks?: Range | undefined;
  readonly nodes?: Range | undefined;
  /** Never holds for a call whose size some rank cannot know. */
  readonly bytes?: Range | undefined;
}

/** The first rule that holds, and whose algorithm passes the gates, wins. A family's rules serve all its forms. */
export type Rules = Readonly<Partial<Record<Collective, readonly Rule[]>>>;

export function within(range: Range | undefined, value: number | undefined): boolean {
  return range === undefined || (value !== undefined && range[0] <= value && value <= range[1]);
}

/** Such as "for up to 4 ranks and at least 64 KiB". */
export function describeRule({ ranks, nodes, bytes }: Rule): string {
  const limits = [
    ranks && `${describeRange(ranks, String)} ranks`,
    nodes && `${describeRange(nodes, String)} node${nodes[1] === 1 ? "" : "s"}`,
    bytes && describeRange(bytes, formatBytes),
  ].filter(Boolean);
  return limits.length === 0 ? "for all other calls" : `for ${limits.join(" and ")}`;
}

function describeRange([least, most]: Range, format: (value: number) => string): string {
  if (least === most) return format(least);
  if (most === Infinity) return `at least ${format(least)}`;
  return least === 0 ? `up to ${format(most)}` : `${format(least)} to ${format(most)}`;
}
