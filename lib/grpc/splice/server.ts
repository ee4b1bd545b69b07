import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { type Access, isAuthorized, TOKEN_REFUSAL } from "../access";
import type { SplicedCall, SplicedCallListener } from "./call";
import { Connection, SESSION_SETTINGS } from "./connection";
import { adopting } from "./socket";
import { Code, type GrpcStatus, trailersOf } from "./status";

/** A call whose token is right. Its messages wait until it is accepted, which may be later. */
export interface IncomingCall {
  readonly metadata: IncomingHttpHeaders;
  /** To refuse it, end it with a status. */
  readonly call: SplicedCall;
  /** Answers the headers. Messages that came early reach the listener before this returns. */
  accept(listener: SplicedCallListener): void;
}

/** A bidirectional method whose calls are spliced. */
export interface SplicedMethod {
  /** Such as "/rankwire.internal.v1.PeerService/Link". */
  readonly path: string;
  answer(incoming: IncomingCall): void;
}

const RESPONSE = { ":status": 200, "content-type": "application/grpc" };

/** Answers the calls of one method, on the connections that it is given. */
export class SplicedServer {
  readonly #method: SplicedMethod;
  readonly #access: Access;
  readonly #connections = new Set<Connection>();

  constructor(method: SplicedMethod, access: Access) {
    this.#method = method;
    this.#access = access;
  }

  /** `socket` is paused, and `received` is what was read from it before. */
  adopt(socket: Socket, received?: Buffer): void {
    const connection = new Connection(adopting(socket), "server");
    this.#connections.add(connection);
    connection.standIn.once("close", () => this.#connections.delete(connection));
    // An HTTP/2 server that never listens is the public way to a server's session.
    createServer({ settings: SESSION_SETTINGS })
      .on("stream", (stream, headers) => this.#answer(connection, stream, headers))
      .on("sessionError", (error) => connection.destroy(error.message))
      .emit("connection", connection.standIn);
    if (received) connection.onBytes(received, received.length);
  }

  /** Ends every call and connection at once. */
  close(): void {
    for (const connection of this.#connections) connection.destroy("the server has stopped");
  }

  #answer(connection: Connection, stream: ServerHttp2Stream, metadata: IncomingHttpHeaders): void {
    const id = stream.id!;
    const call = connection.callOf(id);
    // The close event reports it.
    stream.on("error", () => undefined);
    if (call === undefined) return void stream.destroy();
    const finish = (status: GrpcStatus): void => {
      if (stream.destroyed || stream.closed) return;
      if (!stream.headersSent)
        return stream.respond({ ...RESPONSE, ...trailersOf(status) }, { endStream: true });
      stream.once("wantTrailers", () => {
        stream.sendTrailers(trailersOf(status));
        // A client that has not ended its own side would leave the stream open.
        setImmediate(() => stream.close());
      });
      if (call.writer.isDrained) stream.end();
      else call.writer.onDrained = () => stream.end();
    };
    connection.carry(id, finish);
    stream.on("close", () => {
      connection.remove(id);
      call.onEnd(
        stream.session?.destroyed === false
          ? { code: Code.Cancelled, details: "the call was cancelled" }
          : connection.loss,
      );
    });
    stream.resume().on("end", () => {
      if (!stream.closed) call.onEnd({ code: Code.Ok, details: "" });
    });

    const refusal = this.#refusalOf(metadata);
    if (refusal) return call.end(refusal);
    if (call.hasEnded) return stream.close();
    const accept = (listener: SplicedCallListener): void => {
      call.listen(listener);
      if (call.hasEnded || stream.destroyed || stream.closed) return;
      stream.respond(RESPONSE, { waitForTrailers: true });
      call.startReading();
    };
    this.#method.answer({ metadata, call, accept });
  }

  #refusalOf({ authorization, ":path": path }: IncomingHttpHeaders): GrpcStatus | undefined {
    if (!isAuthorized(this.#access, authorization))
      return { code: Code.Unauthenticated, details: TOKEN_REFUSAL };
    if (path === this.#method.path) return undefined;
    return { code: Code.Unimplemented, details: `this connection serves ${this.#method.path} alone` };
  }
}
