import type { Http2Server, ServerHttp2Session, ServerOptions } from "node:http2";
import type { Server } from "@grpc/grpc-js";
import { FLOW_CONTROL_WINDOW_BYTES } from "./options";

interface ServerInternals {
  readonly commonServerOptions: ServerOptions;
  createHttp2Server: (...args: unknown[]) => Http2Server;
}

/**
 * Mends two things about a grpc-js server through two private members, so its version is pinned and tests guard
 * this. It ignores `grpc-node.flow_control_window` and stays at 64 KiB, which makes uploads four times slower.
 * And with channelz off, `forceShutdown` leaves connections open: this gives the function that ends them.
 */
export function manageSessions(server: Server): () => void {
  const sessions = new Set<ServerHttp2Session>();
  const internals = server as unknown as ServerInternals;
  const { commonServerOptions: options, createHttp2Server } = internals;
  options.settings = { ...options.settings, initialWindowSize: FLOW_CONTROL_WINDOW_BYTES };
  internals.createHttp2Server = (...args) =>
    createHttp2Server.apply(server, args).on("session", (session) => {
      session.setLocalWindowSize(FLOW_CONTROL_WINDOW_BYTES);
      sessions.add(session.once("close", () => sessions.delete(session)));
    });
  return () => sessions.forEach((session) => session.destroy());
}
