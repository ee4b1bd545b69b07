import type { ServerDuplexStream } from "@grpc/grpc-js";
import { type Service, startServer } from "../../lib/grpc/server";
import type { ExchangeRequest } from "../../lib/rma/messages";
import type { Settings } from "../../lib/settings";
import { openTelemetry } from "../../lib/tracing";
import { ExchangeResponse, WindowServiceService } from "../../proto/generated/rankwire/internal/v1/window";
import { Shard } from "./core/shard";
import type { SyncStore } from "./core/store";
import { MemoryStore } from "./stores/memory";
import type { RedisListeners } from "./stores/redis/store";

export interface RunningWindowService {
  /** host:port, with the port that was really bound. */
  readonly address: string;
  /** Ends every stream, and removes this replica's windows from the store. */
  close(): Promise<void>;
}

type Call = ServerDuplexStream<ExchangeRequest, ExchangeResponse>;

function serve(replica: Pick<Shard, "connect">, call: Call): void {
  const stream = replica.connect((response) => {
    call.write(ExchangeResponse.decode(ExchangeResponse.encode(response).finish()));
    if (response.failure) call.end();
  });
  call.on("data", (request: ExchangeRequest) => stream.receive(request));
  call.on("end", () => {
    stream.end();
    call.end();
  });
  for (const event of ["cancelled", "error", "close"]) call.on(event, () => stream.end());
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

/**
 * Starts one replica. If `settings.redis` is set, its fence counters and lock queues are there, and it waits
 * `patienceSeconds` for a first answer.
 */
export async function startWindowService(
  listen: string,
  settings: Settings,
  patienceSeconds = 2,
  otherServices: readonly Service[] = [],
  onHealth?: RedisListeners["onHealth"],
): Promise<RunningWindowService> {
  const telemetry = await openTelemetry(settings);
  const observer = telemetry && new (await import("./tracing.js")).WindowObserver(telemetry);
  const onStep = observer?.redisCall.bind(observer);
  const store = await openStore(settings, patienceSeconds, { onStep, onHealth });
  const shard = new Shard(observer?.store(store) ?? store, settings);
  const entrance = observer?.shard(shard) ?? shard;
  const implementation = { exchange: (call: Call) => serve(entrance, call) };
  const server = await startServer(listen, settings, [
    { definition: WindowServiceService, implementation },
    ...otherServices,
  ]).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  return {
    address: server.address,
    close: async () => {
      const emptied = shard.close();
      server.close();
      await emptied;
      await store.close();
    },
  };
}
