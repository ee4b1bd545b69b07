import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isLoopback } from "../../../../lib/address";
import type { MpiError } from "../../../../lib/errors";
import type { Settings } from "../../../../lib/settings";
import { timerMs } from "../../../../lib/timer";
import type { SyncStore, WindowSync } from "../../core/store";
import { RedisConnection } from "./connection";
import { RedisHold } from "./hold";
import { CHANNEL_PREFIX, type ScriptInput, type StepResult } from "./script";
import { Subscription } from "./subscription";
import { parseRedisUrl } from "./url";

type RedisTimes = Pick<Settings, "redisTimeoutSeconds" | "redisExpirySeconds">;

export interface RedisListeners {
  /** Told of each step as it starts. */
  readonly onStep?: ((window: string, call: Promise<unknown>) => void) | undefined;
  /** Told when Redis stops taking writes, with the reason, and when it takes them again. */
  readonly onHealth?: ((trouble: MpiError | undefined) => void) | undefined;
}

/** Zero would turn ioredis's timers off, and make the heartbeat spin. */
const MIN_TIME_MS = 100;

/** Added to the timeout. As they come, Sentinels wait 30 s before they replace a primary, and a Cluster 15 s. */
const ELECTION_SECONDS = 50;

/** Fence counters and lock queues in Redis, for shards in any number of processes. */
export class RedisStore implements SyncStore {
  readonly #id = randomUUID();
  readonly #channel = CHANNEL_PREFIX + this.#id;
  /** A window is named by the first shard to open it. Shards with one URL agree even if Redis forgets in between. */
  readonly #name: string;
  readonly #connection: RedisConnection;
  readonly #subscription: Subscription;
  readonly #listeners: RedisListeners;
  readonly #patienceMs: number;
  readonly #expiryMs: number;
  readonly #beatMs: number;
  /** By name. */
  readonly #holds = new Map<string, RedisHold>();
  #heartbeat: NodeJS.Timeout | undefined;
  #lastHold = 0;
  #isHealthy = true;
  #isProbing = false;
  /** The message of the latest probe has not come. */
  #awaitsEcho = false;

  /** Rejects if Redis refuses us, or takes no write within `patienceSeconds`. */
  static async connect(
    url: string,
    times: RedisTimes,
    patienceSeconds: number,
    listeners: RedisListeners = {},
  ): Promise<RedisStore> {
    const store = new RedisStore(url, times, listeners);
    try {
      await store.#start(timerMs(patienceSeconds));
    } catch (error) {
      await store.close();
      throw error;
    }
    return store;
  }

  private constructor(url: string, times: RedisTimes, listeners: RedisListeners) {
    const location = parseRedisUrl(url);
    const timeoutMs = Math.max(MIN_TIME_MS, timerMs(times.redisTimeoutSeconds));
    this.#name = `${location.shown} ${isLoopback(location.nodes[0]!.host) ? hostname() : ""}`;
    this.#listeners = listeners;
    this.#patienceMs = timeoutMs + (location.kind === "server" ? 0 : ELECTION_SECONDS * 1000);
    this.#expiryMs = Math.max(MIN_TIME_MS, Math.round(times.redisExpirySeconds * 1000));
    this.#beatMs = Math.ceil(Math.min(timeoutMs, this.#expiryMs) / 4);
    this.#connection = new RedisConnection(location, timeoutMs);
    this.#subscription = new Subscription(this.#connection.client, this.#channel, {
      onMessage: (message) => this.#deliver(message),
      onSubscribed: () => this.#stepAll(),
    });
  }

  open(window: string, size: number, onFailure: (error: MpiError) => void): WindowSync {
    const name = `${this.#id}/${++this.#lastHold}`;
    const runStep = (step: ScriptInput, record: string): Promise<StepResult> => {
      const call = this.#connection.runStep(window, step, record, this.#patienceMs);
      this.#listeners.onStep?.(window, call);
      return call;
    };
    const hold = new RedisHold({
      hold: name,
      name: this.#name,
      size,
      expiryMs: this.#expiryMs,
      beatMs: this.#beatMs,
      patienceMs: this.#patienceMs,
      runStep,
      error: (what) => this.#connection.error(what),
      onFailure,
      onEnded: () => this.#holds.delete(name),
    });
    this.#holds.set(name, hold);
    return hold;
  }

  close(): Promise<void> {
    clearInterval(this.#heartbeat);
    this.#heartbeat = undefined;
    this.#subscription.close();
    this.#connection.close();
    return Promise.resolve();
  }

  async #start(patienceMs: number): Promise<void> {
    await this.#connection.probe(this.#channel, patienceMs);
    await this.#connection.persist(() => this.#subscription.renew(), patienceMs);
    // A new connection may lead to another server, which lacks our records and our subscription.
    this.#connection.client.on("ready", () => this.#resubscribe());
    // A Cluster's client stays ready while it loses a node.
    this.#connection.client.on("-node", () => this.#stepAll());
    this.#heartbeat = setInterval(() => this.#beat(), this.#beatMs);
  }

  #resubscribe(): void {
    if (this.#heartbeat) this.#subscription.renew().catch(() => undefined);
  }

  #stepAll(): void {
    for (const hold of this.#holds.values()) hold.step();
  }

  #deliver(message: string): void {
    this.#awaitsEcho = false;
    const space = message.indexOf(" ");
    if (space > 0) this.#holds.get(message.slice(0, space))?.read(message.slice(space + 1));
  }

  #beat(): void {
    for (const hold of this.#holds.values()) hold.beat();
    if (!this.#isProbing) void this.#probe();
  }

  async #probe(): Promise<void> {
    // Only a message shows that the subscriber's connection is alive, and leads to the primary.
    if (this.#awaitsEcho && this.#isHealthy) this.#resubscribe();
    this.#isProbing = this.#awaitsEcho = true;
    const trouble = await this.#connection.probe(this.#channel, this.#beatMs).then(
      () => undefined,
      (error: unknown) => error as MpiError,
    );
    this.#isProbing = false;
    if (this.#heartbeat === undefined || this.#isHealthy === (trouble === undefined)) return;
    this.#isHealthy = trouble === undefined;
    this.#listeners.onHealth?.(trouble);
  }
}
