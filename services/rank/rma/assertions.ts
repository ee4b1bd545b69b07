// What a rank promises at a fence, as the one byte that it shows the others, and the errors for false promises.
import { MpiError } from "../../../lib/errors";
import type { EnteredFence, OpenWindow } from "./open-window";

export interface Assertions {
  /**
   * MPI_MODE_NOPRECEDE: no RMA call comes before this fence. All ranks or none must say so. On a window with
   * `noLocks`, the fence then waits for nobody.
   */
  noPrecede?: boolean | undefined;
  /**
   * MPI_MODE_NOSUCCEED: no RMA call follows this fence. All ranks or none must say so. On a window with `noLocks`,
   * the stores to `local` then wait until an epoch opens.
   */
  noSucceed?: boolean | undefined;
  /** MPI_MODE_NOPUT: no put or accumulate targets this rank until the next fence. */
  noPut?: boolean | undefined;
  /** MPI_MODE_NOSTORE: `local` is unchanged since the last synchronization. It is trusted. */
  noStore?: boolean | undefined;
}

const NO_PRECEDE = 1;
const NO_SUCCEED = 2;
const NO_PUT = 4;
/** The bits above the assertions tell the call that the rank is in. */
const CALL_SHIFT = 3;
const CALLS = ["fence", "free", "save", "restore"] as const;

export type FencingCall = (typeof CALLS)[number];

export function flagsOf(call: FencingCall, { noPrecede, noSucceed, noPut }: Assertions): number {
  const assertions = (noPrecede ? NO_PRECEDE : 0) | (noSucceed ? NO_SUCCEED : 0) | (noPut ? NO_PUT : 0);
  return (CALLS.indexOf(call) << CALL_SHIFT) | assertions;
}

function dissenter(flags: Uint8Array, mask: number): number {
  return flags.findIndex((byte) => (byte & mask) !== (flags[0]! & mask));
}

export function differentCalls(place: string, flags: Uint8Array): MpiError | undefined {
  const rank = dissenter(flags, -1 << CALL_SHIFT);
  if (rank < 0) return undefined;
  const callOf = (rank: number): string => `rank ${rank} called ${CALLS[flags[rank]! >> CALL_SHIFT]!}`;
  return new MpiError(
    "MPI_ERR_NOT_SAME",
    `ranks disagree at ${place}: ${callOf(0)}, but ${callOf(rank)}. All ranks must make the same fences`,
  );
}

export function differentAssertions(place: string, flags: Uint8Array): MpiError | undefined {
  const rank = dissenter(flags, NO_PRECEDE | NO_SUCCEED);
  if (rank < 0) return undefined;
  const bit = (flags[0]! ^ flags[rank]!) & NO_PRECEDE ? NO_PRECEDE : NO_SUCCEED;
  const [asserts, omits] = flags[0]! & bit ? [0, rank] : [rank, 0];
  return new MpiError(
    "MPI_ERR_RMA_SYNC",
    `rank ${asserts} asserted ${bit === NO_PRECEDE ? "noPrecede" : "noSucceed"} at ${place}, ` +
      `but rank ${omits} did not: assert it on all ranks or on none`,
  );
}

/** False until the fence has ended. With noSucceed it opens no epoch for the promise to hold in. */
export function promisedNoPut({ flags }: EnteredFence, target: number): boolean {
  return flags !== undefined && target < flags.length && (flags[target]! & (NO_PUT | NO_SUCCEED)) === NO_PUT;
}

export function brokenNoPut(
  { channel }: OpenWindow,
  fence: EnteredFence,
  target: number,
): MpiError | undefined {
  if (!promisedNoPut(fence, target)) return undefined;
  return new MpiError(
    "MPI_ERR_RMA_SYNC",
    `rank ${channel.rank} writes to rank ${target}, which asserted noPut at fence ${fence.number} of ${channel.name}: ` +
      "drop that assertion, or call fence() first",
  );
}

/** For a put or accumulate, in any kind of epoch. */
export function checkWritable(window: OpenWindow, target: number): void {
  const error = window.lastFence && brokenNoPut(window, window.lastFence, target);
  if (error) throw error;
}

/** A write that runs ahead of its fence is checked once the fence has ended. */
export function noteWrite({ lastFence: fence }: OpenWindow, target: number): void {
  if (fence !== undefined && fence.flags === undefined) (fence.writtenEarly ??= new Set()).add(target);
}
