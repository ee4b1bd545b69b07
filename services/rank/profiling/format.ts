// What a rank leaves in the profile folder. Ranks are world ranks, and moments are since the Unix epoch.

export const PROFILE_VERSION = 1;

export const profileFile = (rank: number): string => `rank-${rank}.profile.json`;
/** V8's profiles of consecutive stretches of time, one to a line. */
export const samplesFile = (rank: number): string => `rank-${rank}.samples.jsonl`;

/** One kind of call at one line of the program. */
export interface Site {
  readonly call: string;
  /** As file:line. Empty if no function of the program made the call or awaits it. */
  readonly line: string;
}

export interface SiteTotals extends Site {
  calls: number;
  bytes: number;
  waitMs: number;
  transferMs: number;
  /** The longest single wait. */
  longest: { readonly ms: number; readonly fromMs: number; readonly rank: number | undefined };
  /** The part of `waitMs` whose latecomer is known, by that rank. */
  readonly blameMs: Record<number, number>;
}

/** The time from one call's end to a later call's end. */
export interface Stretch {
  readonly startMs: number;
  computeMs: number;
  waitMs: number;
  transferMs: number;
  calls: number;
  /** These two are of its last call. The site is an index. */
  site: number;
  latecomer: number | undefined;
}

export interface FunctionTime {
  readonly name: string;
  /** Where it is defined, as file:line. */
  readonly line: string;
  /** In the function itself, and in what it calls of Node's. */
  ms: number;
}

export interface ProfiledFlow {
  readonly from: number;
  readonly to: number;
  messages: number;
  bytes: number;
}

export interface RankProfile {
  readonly version: number;
  readonly generation: string;
  readonly rank: number;
  readonly size: number;
  /** Its host has more ranks than cores. */
  readonly isCrowded: boolean;
  readonly startMs: number;
  readonly endMs: number;
  /** False if the rank ran on after it wrote this. */
  readonly isFinal: boolean;
  /** The call, or the finalize, that it was in at `endMs`. Its time is in none of the totals. */
  readonly unfinished?: (Site & { readonly sinceMs: number }) | undefined;
  readonly sites: readonly SiteTotals[];
  readonly stretches: readonly Stretch[];
  readonly functions: readonly FunctionTime[];
  /** What the rank has sent and put, and what it has got from windows. */
  readonly flows: readonly ProfiledFlow[];
}
