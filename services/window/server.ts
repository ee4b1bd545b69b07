import { type Service, startServer } from "../../lib/grpc/server";
import type { Settings } from "../../lib/settings";
import { openTelemetry } from "../../lib/tracing";
import { Shard } from "./core/shard";
import type { SyncStore } from "./core/store";
import { exchangeMethod } from "./exchange";
import { MemoryStore } from "./stores/memory";
import type { RedisListeners } from "./stores/redis/store";

export interface RunningWindowService {
  /** host:port, with the port that was really bound. */
  readonly address: string;
  readonly socketPath: string | undefined;
  /** Ends every stream, and removes this shard's windows from the store. */
  close(): Promise<void>;
}

interface WindowServiceOptions {
  /** How long to wait for Redis's first answer. */
  readonly patienceSeconds?: number;
  readonly otherServices?: readonly Service[];
  readonly onHealth?: RedisListeners["onHealth"];
  /** The shard then listens on a Unix socket too, inside this folder. */
  readonly socketFolder?: string | undefined;
}

async function openStore(
  settings: Settings,
  patienceSeconds: number,
  listeners: RedisListeners,
): Promise<SyncStore> {
  if (settings.redis === undefined) return new MemoryStore();
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- ioredis loads only where it is used
  const { RedisStore } = require("./stores/redis/store") as typeof import("./stores/redis/store");
  return RedisStore.connect(settings.redis, settings, patienceSeconds, listeners);
}

/** Starts one shard. If `settings.redis` is set, its fence counters and lock queues are there. */
export async function startWindowService(
  listen: string,
  settings: Settings,
  { patienceSeconds = 2, otherServices = [], onHealth, socketFolder }: WindowServiceOptions = {},
): Promise<RunningWindowService> {
  const telemetry = await openTelemetry(settings);
  const isObserved = telemetry !== undefined || settings.profileFolder !== undefined;
  const observer = isObserved ? new (await import("./tracing.js")).WindowObserver(telemetry) : undefined;
  const onStep = observer?.redisCall.bind(observer);
  const store = await openStore(settings, patienceSeconds, { onStep, onHealth });
  const shard = new Shard(observer?.store(store) ?? store, settings);
  const spliced = exchangeMethod(observer?.shard(shard) ?? shard);
  const options = { spliced, socketFolder, isLocalToo: socketFolder !== undefined };
  const server = await startServer(listen, settings, otherServices, options).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  return {
    address: server.address,
    socketPath: server.socketPath,
    close: async () => {
      const emptied = shard.close();
      server.close();
      await emptied;
      await store.close();
    },
  };
}
