// Passive-target synchronization.
import { MpiError } from "../../../lib/errors";
import { OptionNames } from "../../../lib/option-names";
import type { CommandAction, Reply } from "../../../lib/rma/messages";
import type { Operation } from "../messaging/operation";
import { Countdown } from "./countdown";
import { ALL, type LockState } from "./epochs";
import type { OpenWindow } from "./open-window";

const OPTIONS = {
  lock: new OptionNames(["shared", "noCheck", "signal"]),
  lockAll: new OptionNames(["noCheck", "signal"], {
    ignored: { shared: "its locks are always shared, so leave it out" },
  }),
};
const SYNC: CommandAction = { $case: "sync", value: {} };

interface LockChoices {
  shared?: boolean | undefined;
  noCheck?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** A lock on all targets is asked for at the rank's own part. */
function sendLock(
  window: OpenWindow,
  operation: Operation,
  kind: "lock" | "unlock",
  { target, ticket, shared }: LockState,
  done: (reply: Reply) => void,
): void {
  const { rank } = window.channel;
  const part = target === ALL ? rank : target;
  const request = window.request(operation, kind === "lock" && part === rank, done);
  window.batches.command(part, { $case: kind, value: { ticket, shared, all: target === ALL } }, request);
}

function abandonedError(window: string, target: number): MpiError {
  return new MpiError(
    "MPI_ERR_PROC_FAILED",
    `a rank died while it held a lock on ${target === ALL ? "a target" : `target ${target}`} of ${window}, ` +
      "so the data may be half updated. The lock is free now: lock again to go on",
  );
}

export function lock(
  window: OpenWindow,
  name: "lock" | "lockAll",
  which: number | null,
  options: LockChoices | undefined,
): Promise<void> {
  return window.start(name, options?.signal, (operation: Operation) => {
    const { channel, epochs } = window;
    OPTIONS[name].check(name, options, channel.endpoint);
    if (which === null) return operation.resolve(undefined);
    const noCheck = Boolean(options?.noCheck);
    const shared = name === "lockAll" || Boolean(options?.shared);
    const target = name === "lockAll" ? ALL : (operation.peer = window.checkRank(which));
    epochs.checkLock(target);
    // A refresh must not meet stores that are not published.
    window.publish(operation);
    const state: LockState = { target, ticket: ++window.lastTicket, shared, noCheck, held: false };
    epochs.locks.set(target, state);
    const withdraw = (reason: unknown): void => {
      epochs.locks.delete(target);
      if (!noCheck) sendLock(window, operation, "unlock", state, () => undefined);
      operation.reject(reason);
    };
    operation.onAbort = withdraw;
    const granted = new Countdown(() => {
      if (operation.ended) return;
      state.held = true;
      epochs.leaveFence();
      operation.resolve(undefined);
    });
    // A request that goes to the rank's own part brings the refresh with it.
    if (window.copy && (noCheck || (target !== ALL && target !== channel.rank)))
      window.batches.command(channel.rank, SYNC, window.request(operation, true, granted.add()));
    if (!noCheck) {
      const onGranted = granted.add();
      sendLock(window, operation, "lock", state, ({ data }) => {
        if (data.length > 0 && !operation.ended) withdraw(abandonedError(channel.name, target));
        onGranted();
      });
    }
    granted.seal();
  }) as Promise<void>;
}

export function unlock(
  window: OpenWindow,
  name: "unlock" | "unlockAll",
  which: number | null,
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.start(name, signal, (operation: Operation) => {
    if (which === null) return operation.resolve(undefined);
    const { channel, epochs, batches } = window;
    const target = name === "unlockAll" ? ALL : (operation.peer = window.checkRank(which));
    const state = epochs.checkUnlock(target);
    const released = new Countdown(() => operation.resolve(undefined));
    if (window.publish(operation)) batches.flush(channel.rank, released.add());
    epochs.locks.delete(target);
    if (state.noCheck) batches.flush(target === ALL ? undefined : target, released.add());
    else {
      // An unlock follows the operations to its own part by itself, but not those to the others.
      if (target === ALL) batches.drain();
      sendLock(window, operation, "unlock", state, released.add());
    }
    released.seal();
  }) as Promise<void>;
}

export function flush(
  window: OpenWindow,
  name: "flush" | "flushLocal",
  target: number | null,
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.start<undefined>(name, signal, (operation) => {
    if (target === null) return operation.resolve(undefined);
    window.epochs.checkHeld(name, (operation.peer = window.checkRank(target)));
    window.batches[name](target, () => operation.resolve(undefined));
  });
}

export function flushAll(
  window: OpenWindow,
  kind: "flush" | "flushLocal",
  signal: AbortSignal | undefined,
): Promise<void> {
  return window.start<undefined>(`${kind}All`, signal, (operation) => {
    if (window.epochs.locks.size === 0)
      throw window.epochs.refusal(operation.name, "call lock() or lockAll() first");
    window.batches[kind](undefined, () => operation.resolve(undefined));
  });
}

export function sync(window: OpenWindow, signal: AbortSignal | undefined): Promise<void> {
  return window.start("sync", signal, (operation: Operation) => {
    window.publish(operation);
    const request = window.request(operation, true, () => operation.resolve(undefined));
    window.batches.command(window.channel.rank, SYNC, request);
  }) as Promise<void>;
}
