// What, besides other ranks, may wake a program. The event loop is the judge: if it drains while our own sockets
// are unreferenced, the program has no work left that Node would wait for.
import { setReferenced } from "../../../lib/grpc/own-sockets";
import { hasProgramListener } from "../../../lib/own-listeners";
import { clearTimeout, setTimeout } from "../../../lib/timer";

/** The loop drains at the end of its turn, if at all. */
const DRAIN_MS = 5;

export const A_SERVER = "a server";

/** Pipes are missing because Node lists the standard streams even while they are not in use. */
const NAMES: readonly (readonly [kind: RegExp, name: string])[] = [
  [/^(Timeout|Immediate)$/, "a timer"],
  [/^TCPServerWrap$/, A_SERVER],
  [/^(TCPSocketWrap|UDPWrap)$/, "a socket"],
  [/^ProcessWrap$/, "a child process"],
  [/^(FSEventWrap|StatWatcher)$/, "a file watcher"],
  [/^(FSReq|GetAddrInfoReq)/, "a file or network request"],
];
const UNNAMED = "a file, a pipe or another thread";

/** The other signals that a launcher passes on end the job. */
const WAKING_SIGNALS = ["SIGUSR1", "SIGUSR2"] as const;

/** Ranks of this thread. Their sockets cannot be told apart. */
let ranks = 0;

/** Node's list gives the words. It leaves much out, so it never proves that there is nothing. */
function namedWakers(): string[] {
  setReferenced(false);
  const kinds = process.getActiveResourcesInfo();
  setReferenced(true);
  const names = NAMES.filter(([kind]) => kinds.some((one) => kind.test(one))).map(([, name]) => name);
  if (WAKING_SIGNALS.some(hasProgramListener)) names.push("a signal");
  if (ranks > 1) names.push("another job");
  return names;
}

/** The process is not about to exit, so other listeners of `beforeExit` are set aside meanwhile. */
function drains(): Promise<boolean> {
  return new Promise((resolve) => {
    const others = process.rawListeners("beforeExit") as (() => void)[];
    const end = (hasDrained: boolean): void => {
      setReferenced(true);
      clearTimeout(timer);
      process.off("newListener", onNewListener).off("beforeExit", onDrained);
      for (const listener of others) process.on("beforeExit", listener);
      resolve(hasDrained);
    };
    const onDrained = (): void => end(true);
    const onNewListener = (): void => end(false);
    const timer = setTimeout(() => end(false), DRAIN_MS).unref();
    process.removeAllListeners("beforeExit").on("beforeExit", onDrained).on("newListener", onNewListener);
    setReferenced(false);
  });
}

export class Wakers {
  #trial: Promise<string[]> | undefined;
  #isClosed = false;

  constructor() {
    ranks++;
  }

  /** In words, such as "a timer". An empty list holds until the event loop turns again. */
  list(): Promise<string[]> {
    if (this.#trial) return this.#trial;
    const named = namedWakers();
    if (named.length > 0) return Promise.resolve(named);
    return (this.#trial = drains().then((hasDrained) => {
      this.#trial = undefined;
      return hasDrained ? [] : [UNNAMED];
    }));
  }

  close(): void {
    if (!this.#isClosed) ranks--;
    this.#isClosed = true;
  }
}
