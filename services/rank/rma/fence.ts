import { OptionNames } from "../../../lib/option-names";
import { NO_BYTES } from "../../../lib/rma/messages";
import type { Operation } from "../messaging/operation";
import {
  type Assertions,
  brokenNoPut,
  differentAssertions,
  differentCalls,
  type FencingCall,
  flagsOf,
} from "./assertions";
import { Countdown } from "./countdown";
import type { EnteredFence, OpenWindow } from "./open-window";

const OPTIONS = new OptionNames(["noPrecede", "noSucceed", "noPut", "noStore", "signal"]);

/** Calls `done` when the epoch has closed at this rank's part, and this rank's gets are in. */
export function enterFence(
  window: OpenWindow,
  operation: Operation,
  call: FencingCall,
  assertions: Assertions,
  done: () => void,
  onSent?: () => void,
): void {
  const { channel, batches } = window;
  const fence: EnteredFence = {
    number: (window.lastFence?.number ?? -1) + 1,
    flags: undefined,
    writtenEarly: undefined,
  };
  operation.sequence ??= fence.number;
  if (!assertions.noStore) window.publish(operation);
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
    if (!disagreement) done();
    // Without locks, a rank has acted on its assertion already.
    else if (window.noLocks) channel.revoke(disagreement);
    else operation.reject(disagreement);
  });
  const onClosed = closed.add();
  const request = window.request(operation, true, ({ data }) => {
    fence.flags = data.length > 0 ? Uint8Array.from(data) : NO_BYTES;
    onClosed();
  });
  request.onSent = onSent;
  batches.fence(flagsOf(call, assertions), request);
  if (!assertions.noPrecede) batches.flush(undefined, closed.add());
  closed.seal();
}

/** Whether this fence can do without the pass over `local`. */
function skipsStores(window: OpenWindow, { noStore = false, noSucceed }: Assertions): boolean {
  if (!noSucceed || !window.noLocks) return noStore && !window.owesStores;
  // Nobody can read the part before this rank's next fence or post, which then publishes.
  window.owesStores ||= !noStore;
  return true;
}

/** With no operation and no lock before it, a fence has nothing to complete, and targets hold back what follows. */
function needsNoWait({ noLocks, lastFence, channel }: OpenWindow, { noPrecede }: Assertions): boolean {
  if (!noLocks || !noPrecede) return false;
  // A death would release what the targets hold back, before they have opened the epoch.
  if (channel.settings.faultTolerant) return false;
  // An unfinished fence does have something to complete. Waiting for it also keeps a rank from running far ahead.
  return lastFence === undefined || lastFence.flags !== undefined;
}

/** Resolves `operation` once the arrival is on its way, so that the program may compute without holding others up. */
function enterWithoutWaiting(window: OpenWindow, operation: Operation, assertions: Assertions): void {
  let unfinished = operation;
  const done = (): void => {
    if (window.background === unfinished) window.background = undefined;
    unfinished.resolve(undefined);
  };
  enterFence(window, operation, "fence", assertions, done, () => {
    if (operation.ended) return;
    window.background = unfinished = window.channel.endpoint.operations.continueInBackground(operation);
    operation.resolve(undefined);
  });
}

export function fence(
  window: OpenWindow,
  assertions: Assertions,
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.startShared("fence", signal, (operation: Operation) => {
    const { epochs } = window;
    const { noPrecede, noSucceed, noPut } = assertions;
    OPTIONS.check("fence", assertions, window.channel.endpoint);
    epochs.checkCollective("fence");
    if (noPrecede && epochs.fence === "active")
      throw epochs.refusal("fence with noPrecede", "drop that assertion");
    const effective = { noPrecede, noSucceed, noPut, noStore: skipsStores(window, assertions) };
    if (needsNoWait(window, assertions)) enterWithoutWaiting(window, operation, effective);
    else enterFence(window, operation, "fence", effective, () => operation.resolve(undefined));
    epochs.fence = noSucceed ? "none" : "fenced";
    epochs.endedByNoSucceed = epochs.fence === "none";
  }) as Promise<void>;
}
