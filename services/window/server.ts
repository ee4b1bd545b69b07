import type { ServerDuplexStream } from "@grpc/grpc-js";
import { type Service, startServer } from "../../lib/grpc/server";
import type { ExchangeRequest, ExchangeResponse } from "../../lib/rma/messages";
import type { Settings } from "../../lib/settings";
import { WindowServiceService } from "../../proto/generated/rankwire/internal/v1/window";
import { Replica } from "./core/replica";
import type { SyncStore } from "./core/store";
import { MemoryStore } from "./stores/memory";

export interface RunningWindowService {
  /** host:port, with the port that was really bound. */
  readonly address: string;
  /** Ends every stream, and removes this replica's windows from the store. */
  close(): Promise<void>;
}

type Call = ServerDuplexStream<ExchangeRequest, ExchangeResponse>;

function serve(replica: Replica, calls: Set<Call>, call: Call): void {
  calls.add(call);
  const stream = replica.connect((response) => {
    call.write(response);
    if (response.failure) call.end();
  });
  call.on("data", (request: ExchangeRequest) => stream.receive(request));
  call.on("end", () => {
    stream.end();
    call.end();
  });
  for (const event of ["cancelled", "error", "close"]) {
    call.on(event, () => {
      calls.delete(call);
      stream.end();
    });
  }
}

async function openStore(settings: Settings, patienceSeconds: number): Promise<SyncStore> {
  if (settings.redis === undefined) return new MemoryStore();
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- ioredis loads only where it is used
  const { RedisStore } = require("./stores/redis/store") as typeof import("./stores/redis/store");
  return RedisStore.connect(settings.redis, settings, patienceSeconds);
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
): Promise<RunningWindowService> {
  const store = await openStore(settings, patienceSeconds);
  const replica = new Replica(store, settings);
  const calls = new Set<Call>();
  const implementation = { exchange: (call: Call) => serve(replica, calls, call) };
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
      const emptied = replica.close();
      for (const call of calls) call.end();
      server.close();
      await emptied;
      await store.close();
    },
  };
}
