// PSCW: post, start, complete and wait. Each target's part keeps who may start and who has completed.
import { describeValue } from "../../../lib/describe-value";
import { MpiError } from "../../../lib/errors";
import type { CommandAction } from "../../../lib/rma/messages";
import type { Operation } from "../messaging/operation";
import { Countdown } from "./countdown";
import type { OpenWindow } from "./open-window";

/** Ranks of the window. A null stands for nobody. */
type RankList = readonly (number | null)[];

function checkGroup(window: OpenWindow, ranks: RankList, name: string): Set<number> {
  if (!Array.isArray(ranks))
    throw new MpiError("MPI_ERR_GROUP", `\`${name}\` must be an array of ranks, not ${describeValue(ranks)}`);
  const group = new Set<number>();
  for (const [index, rank] of ranks.entries())
    if (rank !== null) group.add(window.checkRank(rank, `${name}[${index}]`));
  return group;
}

/** Waits for no answer: the part holds back what its origins send until it has taken this. */
export function post(window: OpenWindow, origins: RankList, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared("post", signal, (operation: Operation) => {
    const group = checkGroup(window, origins, "origins");
    window.epochs.checkPost();
    window.publish(operation);
    window.epochs.posted = group;
    window.epochs.leaveFence();
    const post: CommandAction = { $case: "post", value: { ranks: [...group] } };
    window.batches.command(window.channel.rank, post, { onSent: () => operation.resolve(undefined) });
  }) as Promise<void>;
}

/** Waits for nobody: a target holds back what follows until it has posted. */
export function start(window: OpenWindow, targets: RankList, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared<undefined>("start", signal, (operation) => {
    const { channel, epochs, batches } = window;
    const group = checkGroup(window, targets, "targets");
    epochs.checkNoAccess("start");
    if (group.has(channel.rank) && !epochs.posted?.has(channel.rank))
      throw epochs.refusal("start towards itself", `call post() with rank ${channel.rank} first`);
    epochs.started = group;
    epochs.leaveFence();
    for (const target of group) batches.command(target, { $case: "start", value: {} }, {});
    operation.resolve(undefined);
  });
}

export function complete(window: OpenWindow, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared("complete", signal, (operation: Operation) => {
    const { epochs, batches } = window;
    if (!epochs.started) throw epochs.refusal("complete", "call start() first");
    const completed = new Countdown(() => operation.resolve(undefined));
    for (const target of epochs.started)
      batches.command(
        target,
        { $case: "complete", value: {} },
        window.request(operation, false, completed.add()),
      );
    epochs.started = undefined;
    completed.seal();
  }) as Promise<void>;
}

/** Asks this rank's part to end its exposure. `done` is told whether it has. */
function endExposure(
  window: OpenWindow,
  operation: Operation,
  name: "wait" | "test",
  done: (hasEnded: boolean) => void,
): void {
  const { channel, epochs, batches } = window;
  if (!epochs.posted) throw epochs.refusal(name, "call post() first");
  if (epochs.waiting) throw epochs.refusal(name, "await the earlier wait() or test() first");
  window.publish(operation);
  epochs.waiting = true;
  const request = window.request(operation, true, ({ data }) => {
    const hasEnded = data.length === 0;
    epochs.waiting = false;
    if (hasEnded) epochs.posted = undefined;
    done(hasEnded);
  });
  batches.command(channel.rank, { $case: name, value: { ranks: [...epochs.posted] } }, request);
}

export function wait(window: OpenWindow, signal: AbortSignal | undefined): Promise<void> {
  return window.startShared<undefined>("wait", signal, (operation) =>
    endExposure(window, operation, "wait", () => operation.resolve(undefined)),
  );
}

export function test(window: OpenWindow, signal: AbortSignal | undefined): Promise<boolean> {
  const { endpoint } = window.channel;
  return window.startShared<boolean>("test", signal, (operation) =>
    endExposure(window, operation, "test", (hasEnded) => {
      if (!hasEnded) return operation.follow(endpoint.backOff("test").then(() => false));
      endpoint.resetBackOff("test");
      operation.resolve(true);
    }),
  );
}
