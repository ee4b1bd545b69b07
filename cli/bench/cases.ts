import { MpiError } from "../../lib/errors";
import { formatBytes, parseBytes } from "../../lib/quantities";

/** What each kind's `amount` is, in words. */
const TITLES = {
  pingpong: (bytes: number) => `ping-pong, ${formatBytes(bytes)}`,
  burst: (messages: number) => `burst of ${messages} messages of 8 B, and one reply`,
  barrier: () => "barrier",
  allreduce: (bytes: number) => `allreduce, ${formatBytes(bytes)}`,
  alltoall: (bytes: number) => `alltoall, ${formatBytes(bytes)} a rank`,
  fence: (count: number) => `fence with ${count.toLocaleString("en")} accumulate${count === 1 ? "" : "s"}`,
  lock: () => "lock, fetchAndOp, unlock",
  put: (bytes: number) => `put of ${formatBytes(bytes)}, with its fence`,
  get: (bytes: number) => `get of ${formatBytes(bytes)}, with its fence`,
  objects: (count: number) => `alltoall of ${count.toLocaleString("en")} small objects`,
} satisfies Record<string, (amount: number) => string>;

export interface BenchCase {
  readonly kind: keyof typeof TITLES;
  readonly amount: number;
}

export const STANDARD_CASES = [
  "pingpong:8",
  "pingpong:1MiB",
  "burst:64",
  "barrier",
  "allreduce:8",
  "allreduce:64KiB",
  "allreduce:16MiB",
  "alltoall:1MiB",
  "fence:1",
  "fence:1000",
] as const;

export function parseCase(text: string): BenchCase {
  const [kind = "", amountText = kind === "barrier" || kind === "lock" ? "0" : "", ...rest] = text
    .toLowerCase()
    .split(":");
  const amount = parseBytes(amountText);
  if (!Object.hasOwn(TITLES, kind) || amount === undefined || rest.length > 0) {
    const detail = `${JSON.stringify(text)} is no case: write KIND:AMOUNT, with one of ${Object.keys(TITLES).join(", ")}`;
    throw new MpiError("MPI_ERR_ARG", detail);
  }
  return { kind: kind as BenchCase["kind"], amount };
}

export function caseName({ kind, amount }: BenchCase): string {
  return `${kind}:${amount}`;
}

export function caseTitle({ kind, amount }: BenchCase): string {
  return TITLES[kind](amount);
}
