import { MpiError } from "../../../lib/errors";
import { OptionNames } from "../../../lib/option-names";
import type { Operation } from "../messaging/operation";
import { Countdown } from "./countdown";
import type { EnteredFence, OpenWindow } from "./open-window";

export interface Assertions {
  /** MPI_MODE_NOPRECEDE: no RMA call comes before this fence. All ranks or none must say so. */
  noPrecede?: boolean | undefined;
  /** MPI_MODE_NOSUCCEED: no RMA call follows this fence. All ranks or none must say so. */
  noSucceed?: boolean | undefined;
  /** MPI_MODE_NOPUT: no put or accumulate targets this rank until the next fence. */
  noPut?: boolean | undefined;
  /** MPI_MODE_NOSTORE: `local` is unchanged since the last synchronization. It is trusted. */
  noStore?: boolean | undefined;
}

const OPTIONS = new OptionNames(["noPrecede", "noSucceed", "noPut", "noStore", "signal"]);

// The byte that each rank shows the others: its assertions, and above them the call that it is in.
const NO_PRECEDE = 1;
const NO_SUCCEED = 2;
const NO_PUT = 4;
const CALL_SHIFT = 3;
const CALLS = ["fence", "free", "save", "restore"] as const;

export type FencingCall = (typeof CALLS)[number];

function dissenter(flags: Uint8Array, mask: number): number {
  return flags.findIndex((byte) => (byte & mask) !== (flags[0]! & mask));
}

function differentCalls(place: string, flags: Uint8Array): MpiError | undefined {
  const rank = dissenter(flags, -1 << CALL_SHIFT);
  if (rank < 0) return undefined;
  const callOf = (rank: number): string => `rank ${rank} called ${CALLS[flags[rank]! >> CALL_SHIFT]!}`;
  return new MpiError(
    "MPI_ERR_NOT_SAME",
    `ranks disagree at ${place}: ${callOf(0)}, but ${callOf(rank)}. All ranks must make the same fences`,
  );
}

function differentAssertions(place: string, flags: Uint8Array): MpiError | undefined {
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

function brokenNoPut({ channel }: OpenWindow, fence: EnteredFence, target: number): MpiError | undefined {
  if (!promisedNoPut(fence, target)) return undefined;
  return new MpiError(
    "MPI_ERR_RMA_SYNC",
    `rank ${channel.rank} writes to rank ${target}, which asserted noPut at fence ${fence.number} of ${channel.name}: ` +
      "drop that assertion, or call fence() first",
  );
}

/** Whether `checkWritable` would have nothing to refuse or to note. */
export function isOpenToWrites({ lastFence: fence }: OpenWindow, target: number): boolean {
  return fence === undefined || (fence.flags !== undefined && !promisedNoPut(fence, target));
}

/** For a put or accumulate, in any kind of epoch. */
export function checkWritable(window: OpenWindow, target: number): void {
  const fence = window.lastFence;
  if (fence === undefined) return;
  if (fence.flags === undefined) return void (fence.writtenEarly ??= new Set()).add(target);
  const error = brokenNoPut(window, fence, target);
  if (error) throw error;
}

/** Calls `done` when the epoch has closed at this rank's part, and this rank's gets are in. */
export function enterFence(
  window: OpenWindow,
  operation: Operation,
  call: FencingCall,
  { noPrecede, noSucceed, noPut, noStore }: Assertions,
  done: () => void,
): void {
  const { channel, outbox } = window;
  const fence: EnteredFence = {
    number: (window.lastFence?.number ?? -1) + 1,
    flags: undefined,
    writtenEarly: undefined,
  };
  operation.sequence ??= fence.number;
  if (!noStore) window.publish(operation);
  window.lastFence = fence;
  const closed = new Countdown(() => {
    const flags = fence.flags!;
    if (flags.length === 0) return done();
    const place = `fence ${fence.number} of ${channel.name}`;
    let fatal = differentCalls(place, flags);
    // Those calls have resolved, and their data is on its way, so only a revoke can still report it.
    for (const target of fence.writtenEarly ?? []) fatal ??= brokenNoPut(window, fence, target);
    if (fatal) return channel.revoke(fatal);
    const disagreement = differentAssertions(place, flags);
    if (disagreement) operation.reject(disagreement);
    else done();
  });
  const onClosed = closed.add();
  const assertions = (noPrecede ? NO_PRECEDE : 0) | (noSucceed ? NO_SUCCEED : 0) | (noPut ? NO_PUT : 0);
  outbox.fence(
    (CALLS.indexOf(call) << CALL_SHIFT) | assertions,
    window.request(operation, true, ({ data }) => {
      fence.flags = data;
      onClosed();
    }),
  );
  if (!noPrecede) outbox.flush(undefined, closed.add());
  closed.seal();
}

export function fence(
  window: OpenWindow,
  assertions: Assertions,
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.startShared<undefined>("fence", signal, (operation) => {
    const { epochs } = window;
    OPTIONS.check("fence", assertions);
    epochs.checkCollective("fence");
    if (assertions.noPrecede && epochs.fence === "active")
      throw epochs.refusal("fence with noPrecede", "drop that assertion");
    enterFence(window, operation, "fence", assertions, () => operation.resolve(undefined));
    epochs.fence = assertions.noSucceed ? "none" : "fenced";
    epochs.endedByNoSucceed = epochs.fence === "none";
  });
}
