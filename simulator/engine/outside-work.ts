// Real I/O and timers take no virtual time, so virtual time must stand still for them. Node's async hooks tell
// which rank started which.
import { AsyncLocalStorage, AsyncResource, asyncWrapProviders, createHook } from "node:async_hooks";
import { performance } from "node:perf_hooks";
import { clearTimeout } from "../../lib/timer";
import type { Stage, VirtualRank } from "./virtual-rank";

/** Work that ends by itself, and then calls back once. */
const REQUEST_TYPE = /^(FSREQ|FILEHANDLECLOSEREQ|GET(ADDR|NAME)INFOREQ|QUERYWRAP)|REQUEST$/;

/** Node's own, beside its `asyncWrapProviders`. Any other type is an AsyncResource, or a native add-on's work. */
const SCHEDULING_TYPES = new Set(["TickObject", "Microtask", "Timeout", "Immediate"]);

function isAddOnWork(type: string, resource: object): boolean {
  return !(type in asyncWrapProviders || SCHEDULING_TYPES.has(type) || resource instanceof AsyncResource);
}

interface Resource {
  hasRef?(): boolean | undefined;
  /** Set on a crypto job unless it is synchronous. */
  ondone?: unknown;
  /** Set on a timer that has fired or was cleared. */
  _destroyed?: boolean;
  /** Set on a zlib stream while it has input. */
  buffer?: unknown;
}

interface Holdings {
  /** By async id. */
  readonly requests: Map<number, Resource | undefined>;
  /** By async id, until it first calls back, which it need never do. */
  readonly addOnWork: Set<number>;
  /** Node tells neither when these work nor when they close. */
  readonly zlibStreams: Set<WeakRef<Resource>>;
  /** Timers, sockets, child processes and the like. */
  handles: Resource[];
  pruneAt: number;
}

function isOpen(handle: Resource): boolean {
  return handle._destroyed === undefined ? handle.hasRef!() === true : !handle._destroyed;
}

export class OutsideWork {
  readonly #stage: Stage;
  readonly #owner = new AsyncLocalStorage<VirtualRank>();
  readonly #holdings = new Map<VirtualRank, Holdings>();
  readonly #requesters = new Map<number, VirtualRank>();
  readonly #hook;
  #running: VirtualRank | undefined;
  #runningSinceMs = 0;

  /** With `measureCompute`, each rank is charged the real time that its code runs. */
  constructor(stage: Stage, measureCompute: boolean) {
    this.#stage = stage;
    // Node opens these on first use, and they must not count as that rank's handles.
    for (const stream of [process.stdout, process.stderr]) stream.write("");
    if (measureCompute) for (const { clock } of stage.ranks) clock.settleAccount = this.#charge;
    this.#hook = createHook({
      init: (id, type, _trigger, resource) => {
        if (type !== "PROMISE") this.#note(id, type, resource);
      },
      ...(measureCompute && { before: () => this.#switchTo(this.currentRank) }),
      after: (id) => {
        if (measureCompute) this.#switchTo(undefined);
        if (this.#requesters.size > 0) this.#endRequest(id);
      },
    }).enable();
  }

  /** The rank whose code is running. */
  get currentRank(): VirtualRank | undefined {
    return this.#owner.getStore();
  }

  runAs<T>(rank: VirtualRank, code: () => T): T {
    return this.#owner.run(rank, code);
  }

  hasRequests(rank: VirtualRank): boolean {
    const requests = this.#holdings.get(rank)?.requests;
    for (const [id, job] of requests ?? []) if (job && !job.ondone) this.#endRequest(id);
    return requests !== undefined && requests.size > 0;
  }

  /**
   * Whether something of the rank's would keep a process alive. An unreferenced timer does not, but it may be what
   * the rank awaits, or what ends a call through its signal.
   */
  isBusy(rank: VirtualRank): boolean {
    if (this.hasRequests(rank)) return true;
    const holdings = this.#holdings.get(rank);
    if (holdings === undefined) return false;
    if (holdings.addOnWork.size > 0) return true;
    for (const reference of holdings.zlibStreams) {
      const stream = reference.deref();
      if (stream === undefined) holdings.zlibStreams.delete(reference);
      else if (stream.buffer) return true;
    }
    holdings.handles = holdings.handles.filter(isOpen);
    return (
      holdings.handles.some((handle) => handle.hasRef!()) ||
      (holdings.handles.length > 0 && (!rank.awaitsCall || rank.hasAbortableCall))
    );
  }

  /** For a rank whose process would be gone. */
  cancelTimers(rank: VirtualRank): void {
    for (const handle of this.#holdings.get(rank)?.handles ?? []) {
      if ("refresh" in handle) clearTimeout(handle as NodeJS.Timeout);
    }
  }

  close(): void {
    this.#hook.disable();
    this.#owner.disable();
  }

  #note(id: number, type: string, resource: Resource): void {
    const rank = this.currentRank;
    if (rank === undefined) return;
    if (type === "ZLIB") this.#holdingsOf(rank).zlibStreams.add(new WeakRef(resource));
    else if (REQUEST_TYPE.test(type) && !type.startsWith("HTTP")) {
      this.#holdingsOf(rank).requests.set(id, type.endsWith("REQUEST") ? resource : undefined);
      this.#requesters.set(id, rank);
    } else if ("hasRef" in resource) this.#noteHandle(this.#holdingsOf(rank), resource);
    else if (isAddOnWork(type, resource)) {
      this.#holdingsOf(rank).addOnWork.add(id);
      this.#requesters.set(id, rank);
    }
  }

  /** For a rank that has just started something. */
  #holdingsOf(rank: VirtualRank): Holdings {
    const holdings: Holdings = this.#holdings.get(rank) ?? {
      requests: new Map(),
      addOnWork: new Set(),
      zlibStreams: new Set(),
      handles: [],
      pruneAt: 64,
    };
    this.#holdings.set(rank, holdings);
    this.#stage.stirred.add(rank);
    return holdings;
  }

  #noteHandle(holdings: Holdings, resource: Resource): void {
    if (holdings.handles.length >= holdings.pruneAt) {
      holdings.handles = holdings.handles.filter(isOpen);
      holdings.pruneAt = 64 + 2 * holdings.handles.length;
    }
    holdings.handles.push(resource);
  }

  #endRequest(id: number): void {
    const rank = this.#requesters.get(id);
    if (rank === undefined) return;
    this.#requesters.delete(id);
    const { requests, addOnWork } = this.#holdings.get(rank)!;
    requests.delete(id);
    addOnWork.delete(id);
  }

  #switchTo(rank: VirtualRank | undefined): void {
    this.#charge();
    this.#running = rank;
  }

  readonly #charge = (): void => {
    const nowMs = performance.now();
    const rank = this.#running;
    const seconds = (nowMs - this.#runningSinceMs) / 1000;
    this.#runningSinceMs = nowMs;
    if (rank === undefined || rank.endedAt !== undefined) return;
    const start = rank.clock.time;
    rank.clock.chargeCompute(seconds);
    this.#stage.timeline?.addComputing(rank.index, start, start + seconds);
  };
}
