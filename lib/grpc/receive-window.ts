import type { Http2Server, ServerOptions } from "node:http2";
import type { Server } from "@grpc/grpc-js";
import { FLOW_CONTROL_WINDOW_BYTES } from "./options";

interface ServerInternals {
  readonly commonServerOptions: ServerOptions;
  createHttp2Server: (...args: unknown[]) => Http2Server;
}

/**
 * A grpc-js server ignores `grpc-node.flow_control_window` and stays at 64 KiB, which makes uploads four times
 * slower on loopback, and worse with distance. This reaches two private members instead, which is why the
 * grpc-js version is pinned and a test guards it.
 */
export function widenReceiveWindow(server: Server): void {
  const internals = server as unknown as ServerInternals;
  const { commonServerOptions: options, createHttp2Server } = internals;
  options.settings = { ...options.settings, initialWindowSize: FLOW_CONTROL_WINDOW_BYTES };
  internals.createHttp2Server = (...args) =>
    createHttp2Server
      .apply(server, args)
      .on("session", (session) => session.setLocalWindowSize(FLOW_CONTROL_WINDOW_BYTES));
}
