import { randomUUID } from "node:crypto";
import type { MpiError } from "../../../../lib/errors";
import { timerMs } from "../../../../lib/timer";
import type { Settings } from "../../../../lib/settings";
import type { SyncStore, WindowSync } from "../../core/store";
import { RedisConnection } from "./connection";
import { RedisHold } from "./hold";
import { WAKE_CHANNEL_PREFIX } from "./script";
import { parseRedisUrl } from "./url";

type RedisTimes = Pick<Settings, "redisTimeoutSeconds" | "redisExpirySeconds">;

/** Zero would turn ioredis's timers off, and make the heartbeat spin. */
const MIN_TIME_MS = 100;

/** Fence counters and lock queues in Redis, for replicas in any number of processes. */
export class RedisStore implements SyncStore {
  readonly #name = randomUUID();
  readonly #commands: RedisConnection;
  readonly #wakeUps: RedisConnection;
  readonly #timeoutMs: number;
  readonly #expiryMs: number;
  /** By window. */
  readonly #holds = new Map<string, RedisHold>();
  readonly #heartbeat: NodeJS.Timeout;
  #lastHold = 0;

  /** Rejects if Redis refuses us, or does not answer within `patienceSeconds`. */
  static async connect(
    url: string,
    times: RedisTimes,
    patienceSeconds: number,
    onStep?: RedisConnection["onStep"],
  ): Promise<RedisStore> {
    const store = new RedisStore(url, times);
    store.#commands.onStep = onStep;
    try {
      await store.#commands.persist(() => store.#commands.client.ping(), timerMs(patienceSeconds));
      await store.#subscribe();
    } catch (error) {
      await store.close();
      throw error;
    }
    // Should this fail, the heartbeat still finds each change, and the next connection subscribes again.
    store.#wakeUps.client.on("ready", () => void store.#subscribe().catch(() => undefined));
    return store;
  }

  private constructor(url: string, { redisTimeoutSeconds, redisExpirySeconds }: RedisTimes) {
    const location = parseRedisUrl(url);
    this.#timeoutMs = Math.max(MIN_TIME_MS, timerMs(redisTimeoutSeconds));
    this.#expiryMs = Math.max(MIN_TIME_MS, Math.round(redisExpirySeconds * 1000));
    this.#commands = new RedisConnection(location, this.#timeoutMs);
    this.#wakeUps = new RedisConnection(location, this.#timeoutMs);
    this.#wakeUps.client.on("message", (_channel: string, window: string) => this.#holds.get(window)?.wake());
    this.#heartbeat = setInterval(() => this.#beat(), Math.min(this.#timeoutMs, this.#expiryMs) / 3);
  }

  open(window: string, size: number, onFailure: (error: MpiError) => void): WindowSync {
    const hold = new RedisHold({
      hold: `${this.#name} ${++this.#lastHold}`,
      window,
      size,
      expiryMs: this.#expiryMs,
      connection: this.#commands,
      timeoutMs: this.#timeoutMs,
      onFailure,
      onClosed: () => this.#holds.delete(window),
    });
    this.#holds.set(window, hold);
    return hold;
  }

  close(): Promise<void> {
    clearInterval(this.#heartbeat);
    this.#commands.close();
    this.#wakeUps.close();
    return Promise.resolve();
  }

  /** Keeps the keys alive, and finds a Redis that is away or empty while every rank waits. */
  #beat(): void {
    for (const hold of this.#holds.values()) hold.step();
    // Only a command shows that a subscriber's connection has gone silent.
    if (this.#holds.size > 0) this.#wakeUps.client.ping().catch(() => undefined);
  }

  async #subscribe(): Promise<void> {
    const subscribe = (): Promise<unknown> =>
      this.#wakeUps.client.subscribe(WAKE_CHANNEL_PREFIX + this.#name);
    await this.#wakeUps.persist(subscribe, this.#timeoutMs);
    // Whatever was published while we were away is lost.
    for (const hold of this.#holds.values()) hold.wake();
  }
}
