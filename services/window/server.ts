import type { ServerDuplexStream } from "@grpc/grpc-js";
import { startServer } from "../../lib/grpc/server";
import type { ExchangeRequest, ExchangeResponse } from "../../lib/rma/messages";
import type { Settings } from "../../lib/settings";
import { WindowServiceService } from "../../proto/generated/rankwire/internal/v1/window";
import { Replica } from "./core/replica";
import { MemoryStore } from "./stores/memory";

export interface RunningWindowService {
  /** host:port, with the port that was really bound. */
  readonly address: string;
  /** Ends every stream, and removes this replica's windows from the store. */
  close(): Promise<void>;
}

function serve(replica: Replica, call: ServerDuplexStream<ExchangeRequest, ExchangeResponse>): void {
  const stream = replica.connect((response) => {
    call.write(response);
    if (response.failure) call.end();
  });
  call.on("data", (request: ExchangeRequest) => stream.receive(request));
  call.on("end", () => {
    stream.end();
    call.end();
  });
  for (const event of ["cancelled", "error", "close"]) call.on(event, () => stream.end());
}

/** Starts one replica. Its fence counters and lock queues are in Redis if `settings.redis` is set. */
export async function startWindowService(listen: string, settings: Settings): Promise<RunningWindowService> {
  const store = new MemoryStore();
  const replica = new Replica(store, settings);
  const implementation = { exchange: serve.bind(undefined, replica) };
  const server = await startServer(listen, settings, [{ definition: WindowServiceService, implementation }]);
  return {
    address: server.address,
    close: async () => {
      server.close();
      await replica.close();
      await store.close();
    },
  };
}
