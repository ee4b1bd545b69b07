// Watches a shard from its edges, the ranks' streams and the store, so that its core knows nothing of it.
import { randomBytes } from "node:crypto";
import type { Command, ExchangeResponse, Reply } from "../../lib/rma/messages";
import { newSpanId, readStamp, type SpanIds } from "../../lib/tracing/ids";
import { epochMs, errorClass, type Recorder, type Source, type SpanRecord } from "../../lib/tracing/records";
import { jobKey, windowKey } from "./core/job-windows";
import type { RankStream, Shard } from "./core/shard";
import type { SyncStore, WindowSync } from "./core/store";
import { type Delayer, LockHolders } from "./lock-holders";

const SPAN_NAMES: Readonly<Record<string, string>> = {
  fence: "fence: waiting for all ranks",
  lock: "lock wait",
  unlock: "lock release",
  operate: "apply",
};

/** A command that waits for its answer. */
interface Asked {
  readonly action: string;
  readonly origin: number;
  readonly target: number;
  readonly window: string;
  readonly startMs: number;
  readonly parent: SpanIds | undefined;
  /** Of a fence or a request for a lock. */
  readonly waitKey: string | undefined;
  /** The last rank to arrive at a fence, or the one that held the lock. */
  delayer?: Delayer | undefined;
}

/** A fence has no ticket. */
function waitKey(window: string, origin: number, ticket?: number): string {
  return `${origin} ${ticket ?? ""} ${window}`;
}

/** The rank's own span names the delayer, as only the rank knows its place in the world. */
function delayOf(asked: Asked | undefined): Reply["delay"] {
  return asked?.delayer && { rank: asked.delayer.rank, milliseconds: asked.delayer.untilMs - asked.startMs };
}

export class WindowObserver {
  readonly #recorder: Recorder | undefined;
  readonly #source: Source = { service: "rankwire-window", instance: randomBytes(4).toString("hex") };
  /** The unanswered commands of kept calls, by window. */
  readonly #traced = new Map<string, Set<Asked>>();
  /** Every unanswered fence and request for a lock, as any of them may turn out slow. */
  readonly #waiting = new Map<string, Asked>();
  readonly #byAction = new Map<string, { commands: number; waitMs: number }>();
  readonly #redis = { calls: 0, ms: 0 };
  #pending = 0;

  /** Without a recorder it only tells the ranks whom they waited for, as their profiles need. */
  constructor(recorder: Recorder | undefined) {
    this.#recorder = recorder;
  }

  /** Notes who keeps a fence or a lock waiting, and until when. */
  store(store: SyncStore): SyncStore {
    return {
      close: () => store.close(),
      open: (key, size, onFailure) => this.#watch(key, store.open(key, size, onFailure)),
    };
  }

  /** One script serves all that a window has asked since the last, so its span goes under the newest of those. */
  redisCall(window: string, call: Promise<unknown>): void {
    const startMs = epochMs();
    const asked = [...(this.#traced.get(window) ?? [])].findLast(({ action }) => action !== "operate");
    const end = (error?: string): void => {
      this.#redis.calls++;
      this.#redis.ms += epochMs() - startMs;
      const attributes = { "db.system.name": "redis", "db.operation.name": "EVALSHA" };
      if (asked) this.#record(asked, "redis EVALSHA", startMs, epochMs(), { attributes, error });
    };
    call.then(
      () => end(),
      (reason: unknown) => end(errorClass(reason)),
    );
  }

  shard(shard: Shard): Pick<Shard, "connect"> {
    this.#recorder?.measure(this.#source, () => {
      const labels = { replica: this.#source.instance };
      return [
        ["rankwire.window.memory.bytes", shard.usage.bytes, labels],
        ["rankwire.window.parts", shard.usage.parts, labels],
        ["rankwire.window.commands.pending", this.#pending, labels],
        ["rankwire.redis.calls", this.#redis.calls, labels],
        ["rankwire.redis.seconds", this.#redis.ms / 1000, labels],
        ...[...this.#byAction].flatMap(([action, { commands, waitMs }]) => [
          ["rankwire.window.commands", commands, { ...labels, action }] as const,
          ["rankwire.window.wait.seconds", waitMs / 1000, { ...labels, action }] as const,
        ]),
      ];
    });
    return { connect: (send) => this.#connect(shard, send) };
  }

  #watch(window: string, sync: WindowSync): WindowSync {
    const holders = new LockHolders();
    return {
      join: () => sync.join(),
      close: () => sync.close(),
      arrive: async (arrival) => {
        const outcome = await sync.arrive(arrival);
        const asked = this.#waiting.get(waitKey(window, arrival.rank));
        if (asked) asked.delayer ??= { rank: outcome.lastRank, untilMs: epochMs() };
        return outcome;
      },
      acquire: async (request) => {
        holders.asked(request, epochMs());
        const wasAbandoned = await sync.acquire(request);
        const delayer = holders.granted(request, epochMs());
        const asked = this.#waiting.get(waitKey(window, request.origin, request.ticket));
        if (asked) asked.delayer = delayer;
        return wasAbandoned;
      },
      release: (request, abandoned) => {
        holders.released(request, epochMs());
        return sync.release(request, abandoned);
      },
    };
  }

  #connect(shard: Shard, send: (response: ExchangeResponse) => void): RankStream {
    const unanswered = new Map<number, Asked>();
    let job: string | undefined;
    const answer = (id: number, error: string | undefined): void => {
      const asked = unanswered.get(id);
      if (unanswered.delete(id)) this.#answered(asked!, error);
    };
    const stream = shard.connect((response) => {
      for (const reply of response.replies) {
        if (reply.partial) continue;
        reply.delay = delayOf(unanswered.get(reply.id));
        answer(reply.id, reply.failure?.code);
      }
      send(response);
    });
    return {
      receive: (request) => {
        job ??= request.hello && jobKey(request.hello);
        for (const command of request.commands) {
          const action = command.action?.$case ?? "unknown";
          this.#totals(action).commands++;
          if (command.id !== 0) unanswered.set(command.id, this.#ask(action, command, job ?? ""));
        }
        stream.receive(request);
      },
      end: () => {
        for (const id of unanswered.keys()) answer(id, "MPI_ERR_PROC_FAILED");
        stream.end();
      },
    };
  }

  #totals(action: string): { commands: number; waitMs: number } {
    let totals = this.#byAction.get(action);
    if (totals === undefined) this.#byAction.set(action, (totals = { commands: 0, waitMs: 0 }));
    return totals;
  }

  #ask(action: string, command: Command, job: string): Asked {
    const { origin, target, context, trace } = command;
    const ticket = command.action?.$case === "lock" ? command.action.value.ticket : undefined;
    const parent = action in SPAN_NAMES ? readStamp(trace) : undefined;
    const waits = action === "fence" || action === "lock";
    const window = waits || parent ? windowKey(job, context) : "";
    const key = waits ? waitKey(window, origin, ticket) : undefined;
    const asked = { action, origin, target, window, startMs: epochMs(), parent, waitKey: key };
    if (key !== undefined) this.#waiting.set(key, asked);
    if (parent) this.#traced.set(window, (this.#traced.get(window) ?? new Set()).add(asked));
    this.#pending++;
    return asked;
  }

  #answered(asked: Asked, error: string | undefined): void {
    const { action, window, startMs, waitKey: key } = asked;
    const allArrivedMs = action === "fence" ? asked.delayer?.untilMs : undefined;
    const endMs = epochMs();
    this.#pending--;
    if (key !== undefined && this.#waiting.get(key) === asked) this.#waiting.delete(key);
    this.#totals(action).waitMs += endMs - startMs;
    const traced = this.#traced.get(window);
    if (!traced?.delete(asked)) return;
    if (traced.size === 0) this.#traced.delete(window);
    const attributes = { "rankwire.origin": asked.origin, "rankwire.target": asked.target };
    if (allArrivedMs === undefined)
      return this.#record(asked, SPAN_NAMES[action]!, startMs, endMs, { attributes, error });
    this.#record(asked, SPAN_NAMES[action]!, startMs, allArrivedMs, { attributes });
    this.#record(asked, "fence: completing operations", allArrivedMs, endMs, { attributes, error });
  }

  #record(
    { parent }: Asked,
    name: string,
    startMs: number,
    endMs: number,
    details: Pick<SpanRecord, "attributes" | "error">,
  ): void {
    const ids = { traceId: parent!.traceId, spanId: newSpanId(), parentId: parent!.spanId };
    this.#recorder?.record({ ...ids, source: this.#source, name, startMs, endMs, ...details });
  }
}
