// What, besides other ranks, may wake a program. As for Node itself, a handle that is unref'd does not count.
import { Server, Socket } from "node:net";
import { performance } from "node:perf_hooks";
import { parentPort } from "node:worker_threads";
import { parseAddress } from "../../../lib/address";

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
  MessagePort: "a worker thread",
  Server: "a server",
  Socket: "a socket",
  TLSSocket: "a socket",
  FSWatcher: "a file watcher",
};

interface OwnPorts {
  readonly listening: number;
  /** Of the services and the peers. */
  readonly dialled: ReadonlySet<number>;
}

function isOwn(handle: object, { listening, dialled }: OwnPorts): boolean {
  if (handle === parentPort) return true;
  if (handle instanceof Server) return (handle.address() as { port?: number } | null)?.port === listening;
  if (!(handle instanceof Socket)) return false;
  const { fd } = handle as { fd?: number };
  // The standard streams are always open, and wake nobody unless they are in use.
  if (fd === 0) return handle.readableFlowing !== true && handle.listenerCount("readable") === 0;
  if (fd === 1 || fd === 2) return handle.writableLength === 0;
  return handle.localPort === listening || dialled.has(handle.remotePort ?? -1);
}

/** Gives the function that lists the program's live handles in words. */
export function watchHandles(listening: number, dialled: readonly string[]): () => string[] {
  const ownPorts = { listening, dialled: new Set(dialled.map((address) => parseAddress(address).port)) };
  const otherThreadsMs = (): number => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000 - performance.eventLoopUtilization().active;
  };
  let last = { atMs: performance.now(), otherThreadsMs: otherThreadsMs() };

  return () => {
    const internals = process as ProcessInternals;
    if (!internals._getActiveHandles || !internals._getActiveRequests)
      return ["something that Node does not show"];
    const found = new Set<string>();
    if (process.getActiveResourcesInfo().some((kind) => kind === "Timeout" || kind === "Immediate"))
      found.add("a timer");
    if (internals._getActiveRequests().length > 0) found.add("a file or network request");
    for (const handle of internals._getActiveHandles()) {
      if (isOwn(handle, ownPorts)) continue;
      const isInput = (handle as { fd?: number }).fd === 0;
      found.add(isInput ? "standard input" : (HANDLE_NAMES[handle.constructor.name] ?? "an open handle"));
    }
    const now = { atMs: performance.now(), otherThreadsMs: otherThreadsMs() };
    const limitMs = Math.max(OTHER_THREADS_MS, OTHER_THREADS_SHARE * (now.atMs - last.atMs));
    if (now.otherThreadsMs - last.otherThreadsMs > limitMs) found.add("work in another thread");
    last = now;
    return [...found];
  };
}
