// What, besides other ranks, may wake a program. As for Node itself, a handle that is unref'd does not count.
import { Server, Socket } from "node:net";
import { performance } from "node:perf_hooks";
import type { Worker } from "node:worker_threads";
import { parseAddress } from "../../../lib/address";
import { isOwnSocket } from "../../../lib/grpc/own-sockets";
import { BusyThreads } from "./busy-threads";

/** The public `getActiveResourcesInfo` gives only kinds, which cannot tell the program's sockets from ours. */
interface ProcessInternals {
  _getActiveHandles?(): object[];
  _getActiveRequests?(): object[];
}

/** Node lists no work of its thread pool, such as scrypt or gzip, but that work shows as CPU time. */
const OTHER_THREADS_SHARE = 0.05;
/** Below this, it may be the garbage collector or the compiler. */
const OTHER_THREADS_MS = 5;

const HANDLE_NAMES: Readonly<Record<string, string>> = {
  ChildProcess: "a child process",
  MessagePort: "a message port",
  FSWatcher: "a file watcher",
};

function nameOf(handle: object): string {
  if (handle instanceof Server) return "a server";
  if (handle instanceof Socket) return (handle as { fd?: number }).fd === 0 ? "standard input" : "a socket";
  return HANDLE_NAMES[handle.constructor.name] ?? "an open handle";
}

interface OwnPorts {
  readonly listening: number;
  /** Of the services and the peers. */
  readonly dialled: ReadonlySet<number>;
}

function isOwn(handle: object, { listening, dialled }: OwnPorts): boolean {
  const isUnix = (one: Server | Socket): boolean =>
    (one.address() as { port?: number } | null)?.port === undefined;
  if (isOwnSocket(handle) && isUnix(handle as Socket)) return true;
  if (handle instanceof Server) return (handle.address() as { port?: number } | null)?.port === listening;
  if (!(handle instanceof Socket)) return false;
  const { fd } = handle as { fd?: number };
  // The standard streams are always open, and wake nobody unless they are in use.
  if (fd === 0) return handle.readableFlowing !== true && handle.listenerCount("readable") === 0;
  if (fd === 1 || fd === 2) return handle.writableLength === 0;
  return handle.localPort === listening || dialled.has(handle.remotePort ?? -1);
}

/** A Worker has no public `hasRef`. If Node hides the handle differently one day, every worker counts. */
function isRefd(worker: Worker): boolean {
  const key = Object.getOwnPropertySymbols(worker).find(({ description }) => description === "kHandle");
  const handle = (worker as unknown as Record<symbol, { hasRef?(): boolean } | undefined>)[key!];
  return handle?.hasRef?.() ?? true;
}

/** The program's live handles. */
export class Handles {
  /** Node lists a worker only while somebody listens for its messages, but the program may await its exit. */
  readonly #workers = new Set<Worker>();
  #ownPorts: OwnPorts = { listening: 0, dialled: new Set() };
  readonly #matesCpuMs: (() => number) | undefined;
  /** Not beside other ranks, as it cannot tell their threads from the pool's. */
  readonly #busyThreads: BusyThreads | undefined;
  #last: { readonly atMs: number; readonly otherThreadsMs: number };

  /** `matesCpuMs` is the CPU time of other ranks in this process, whose work wakes no program but their own. */
  constructor(matesCpuMs?: () => number) {
    this.#matesCpuMs = matesCpuMs;
    this.#busyThreads = matesCpuMs ? undefined : new BusyThreads();
    this.#last = this.#measure();
    process.on("worker", this.#onWorker);
  }

  /** Tells our own sockets: those on the port that peers dial, and those to these addresses. */
  exempt(listening: number, dialled: readonly string[]): void {
    this.#ownPorts = { listening, dialled: new Set(dialled.map((address) => parseAddress(address).port)) };
  }

  /** In words, such as "a timer". */
  list(): string[] {
    const internals = process as ProcessInternals;
    if (!internals._getActiveHandles || !internals._getActiveRequests)
      return ["something that Node does not show"];
    const found = new Set<string>();
    if (process.getActiveResourcesInfo().some((kind) => kind === "Timeout" || kind === "Immediate"))
      found.add("a timer");
    if (internals._getActiveRequests().length > 0) found.add("a file or network request");
    for (const handle of internals._getActiveHandles())
      if (!isOwn(handle, this.#ownPorts)) found.add(nameOf(handle));
    if ([...this.#workers].some(isRefd)) found.add("a worker thread");
    if (this.#haveOtherThreadsWorked() || (found.size === 0 && this.#busyThreads?.look()))
      found.add("work in another thread");
    return [...found];
  }

  close(): void {
    process.off("worker", this.#onWorker);
  }

  readonly #onWorker = (worker: Worker): void => {
    this.#workers.add(worker);
    worker.once("exit", () => this.#workers.delete(worker));
  };

  #measure(): { atMs: number; otherThreadsMs: number } {
    const { user, system } = process.cpuUsage();
    const ranksMs = performance.eventLoopUtilization().active + (this.#matesCpuMs?.() ?? 0);
    return { atMs: performance.now(), otherThreadsMs: (user + system) / 1000 - ranksMs };
  }

  #haveOtherThreadsWorked(): boolean {
    const before = this.#last;
    const now = (this.#last = this.#measure());
    const limitMs = Math.max(OTHER_THREADS_MS, OTHER_THREADS_SHARE * (now.atMs - before.atMs));
    return now.otherThreadsMs - before.otherThreadsMs > limitMs;
  }
}
