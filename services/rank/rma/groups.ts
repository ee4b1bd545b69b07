// Post, start, complete and wait. Each target's part keeps who may start and who has completed.
import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import type { Operation } from "../messaging/operation";
import { Countdown } from "./countdown";
import type { OpenWindow } from "./open-window";

function checkGroup(window: OpenWindow, ranks: readonly number[], name: string): Set<number> {
  if (!Array.isArray(ranks))
    throw new MpiError("MPI_ERR_GROUP", `\`${name}\` must be an array of ranks, not ${describeValue(ranks)}`);
  return new Set(Array.from(ranks, (rank, index) => window.checkRank(rank, `${name}[${index}]`)));
}

export function post(
  window: OpenWindow,
  origins: readonly number[],
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.startShared("post", signal, (operation: Operation) => {
    const group = checkGroup(window, origins, "origins");
    window.epochs.checkPost();
    window.publish(operation);
    window.epochs.posted = group;
    window.epochs.leaveFence();
    const request = window.request(operation, false, () => operation.resolve(undefined));
    window.outbox.command(window.channel.rank, { $case: "post", value: { ranks: [...group] } }, request);
  }) as Promise<void>;
}

/** Waits for nobody: a target holds back what follows until it has posted. */
export function start(
  window: OpenWindow,
  targets: readonly number[],
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.startShared<undefined>("start", signal, (operation) => {
    const { channel, epochs, outbox } = window;
    const group = checkGroup(window, targets, "targets");
    epochs.checkNoAccess("start");
    if (group.has(channel.rank) && !epochs.posted?.has(channel.rank))
      throw epochs.refusal("start towards itself", `call post() with rank ${channel.rank} first`);
    epochs.started = group;
    epochs.leaveFence();
    for (const target of group) outbox.command(target, { $case: "start", value: {} }, {});
    operation.resolve(undefined);
  });
}

export function complete(window: OpenWindow, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared("complete", signal, (operation: Operation) => {
    const { epochs, outbox } = window;
    if (!epochs.started) throw epochs.refusal("complete", "call start() first");
    const completed = new Countdown(() => operation.resolve(undefined));
    for (const target of epochs.started)
      outbox.command(
        target,
        { $case: "complete", value: {} },
        window.request(operation, false, completed.add()),
      );
    epochs.started = undefined;
    completed.seal();
  }) as Promise<void>;
}

export function wait(window: OpenWindow, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared("wait", signal, (operation: Operation) => {
    const { channel, epochs, outbox } = window;
    if (!epochs.posted) throw epochs.refusal("wait", "call post() first");
    if (epochs.waiting) throw epochs.refusal("wait", "await the earlier wait(), and call post() first");
    window.publish(operation);
    epochs.waiting = true;
    const request = window.request(operation, true, () => {
      epochs.posted = undefined;
      epochs.waiting = false;
      operation.resolve(undefined);
    });
    outbox.command(channel.rank, { $case: "wait", value: { ranks: [...epochs.posted] } }, request);
  }) as Promise<void>;
}
