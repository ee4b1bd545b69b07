import { type ClientHttp2Session, connect as connectSession, type OutgoingHttpHeaders } from "node:http2";
import { connect as connectSocket, isIP, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { checkServerIdentity, connect as connectTls } from "node:tls";
import { parseAddress } from "../../address";
import { messageOf } from "../../errors";
import { type Access, authorization } from "../access";
import { KEEPALIVE_MS } from "../options";
import { readTlsFiles } from "../tls";
import { SplicedCall, type SplicedCallListener } from "./call";
import { Connection, SESSION_SETTINGS } from "./connection";
import type { OpenSocket } from "./socket";
import { Code, type GrpcStatus, statusIn } from "./status";

export interface CallTarget {
  /** host:port */
  readonly address: string;
  /** The same server's Unix socket. Where this process cannot open it, TCP serves. */
  readonly socketPath?: string | undefined;
  /** Such as "/rankwire.internal.v1.PeerService/Link". */
  readonly path: string;
  readonly metadata?: OutgoingHttpHeaders;
  /** How long to wait for a server that is not there yet. Without it, there is one attempt with no time limit. */
  readonly patienceSeconds?: number | undefined;
}

export interface ClientListener extends SplicedCallListener {
  /** A server has answered. If the call ends before this, none was reached. */
  onConnected?(socket: Socket): void;
  /** The server has sent its headers. */
  onAccepted?(): void;
}

interface DialledSession {
  readonly connection: Connection;
  readonly session: ClientHttp2Session;
}

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
const FIRST_ATTEMPT_MS = 2000;
const LONGEST_ATTEMPT_MS = 16_000;

function overNetwork(address: string, access: Access): OpenSocket {
  const { host, port } = parseAddress(address);
  const files = readTlsFiles(access);
  const name = access.tlsServerName ?? host;
  return (onread) => {
    const socket = files
      ? connectTls({
          host,
          port,
          ...files,
          ALPNProtocols: ["h2"],
          // TLS does not allow an address as the server's name, but a certificate may hold one.
          servername: isIP(name) ? "" : name,
          checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
        })
      : connectSocket({ host, port, onread });
    return socket.setNoDelay().setKeepAlive(true, KEEPALIVE_MS);
  };
}

/** Resolves once the server has sent its settings: a proxy accepts a connection even with nobody behind it. */
function attempt(open: OpenSocket, signal: AbortSignal, limitMs?: number): Promise<DialledSession> {
  signal.throwIfAborted();
  const connection = new Connection(open, "client");
  const options = { createConnection: () => connection.standIn, settings: SESSION_SETTINGS };
  const session = connectSession("http://rankwire", options);
  signal.addEventListener("abort", hangUp);
  const timer =
    limitMs === undefined ? undefined : setTimeout(() => connection.destroy("no answer"), limitMs);
  function hangUp(): void {
    connection.destroy("the call has ended");
  }
  session.on("error", (error: Error) => connection.standIn.destroyed || connection.destroy(error.message));
  return new Promise<DialledSession>((resolve, reject) => {
    session.once("remoteSettings", () => resolve({ connection, session }));
    connection.standIn.once("close", () => {
      signal.removeEventListener("abort", hangUp);
      reject(new Error(connection.loss.details));
    });
    connection.standIn.once("end", () => setImmediate(() => connection.destroy(connection.loss.details)));
  }).finally(() => clearTimeout(timer));
}

/**
 * Each attempt has a new connection. A Kubernetes Service that is not wired up yet may drop packets and not
 * refuse them, and TCP alone would then go on trying the dead path for two minutes.
 */
async function reach(
  open: OpenSocket,
  signal: AbortSignal,
  patienceSeconds: number,
): Promise<DialledSession> {
  const deadline = Date.now() + patienceSeconds * 1000;
  for (let round = 1; ; round *= 2) {
    const limitMs = Math.min(FIRST_ATTEMPT_MS * round, LONGEST_ATTEMPT_MS, deadline - Date.now());
    const pauseMs = Math.min(FIRST_PAUSE_MS * round, LONGEST_PAUSE_MS);
    try {
      return await attempt(open, signal, limitMs);
    } catch (error) {
      await sleep(Math.min(pauseMs, Math.max(deadline - Date.now(), 0)), undefined, { signal });
      if (Date.now() >= deadline - FIRST_PAUSE_MS) throw error;
    }
  }
}

function request(
  { connection, session }: DialledSession,
  headers: OutgoingHttpHeaders,
  call: SplicedCall,
  listener: ClientListener,
): void {
  const { carrier } = call;
  const stream = session.request(headers);
  const id = stream.id!;
  connection.add(id, call);
  connection.carry(id, (status) => carrier!.finish(status));
  const end = (status: GrpcStatus | undefined): void => status && call.onEnd(status);
  stream.on("response", (response) => {
    end(statusIn(response));
    const { ":status": httpStatus = 0, "content-type": type = "no content type" } = response;
    if (httpStatus !== 200 || !type.startsWith("application/grpc"))
      end({
        code: Code.Unavailable,
        details: `the answer is not gRPC, but HTTP status ${httpStatus} with ${type}`,
      });
    if (!call.hasEnded) listener.onAccepted?.();
    call.startReading();
  });
  stream.on("trailers", (trailers: Parameters<typeof statusIn>[0]) => end(statusIn(trailers)));
  stream.on("error", (error: Error) => end({ code: Code.Unavailable, details: error.message }));
  stream.on("close", () => end(connection.loss));
  stream.resume().on("end", () => end(connection.loss));
}

/** Starts a call on a connection of its own. Throws if the access settings are unusable. */
export function openCall(target: CallTarget, access: Access, listener: ClientListener): SplicedCall {
  const { address, socketPath, patienceSeconds } = target;
  const open = overNetwork(address, access);
  const headers = {
    ":method": "POST",
    ":scheme": (access.tlsCa ?? access.tlsCert) === undefined ? "http" : "https",
    ":authority": access.tlsServerName ?? address,
    ":path": target.path,
    "content-type": "application/grpc",
    te: "trailers",
    authorization: authorization(access),
    ...target.metadata,
  };
  const call = new SplicedCall();
  const ended = new AbortController();
  const { signal } = ended;
  call.listen(listener);
  call.carrier = { widenWindow: () => undefined, forgetRoom: () => undefined, finish: () => ended.abort() };
  const dial = (): Promise<DialledSession> =>
    patienceSeconds === undefined ? attempt(open, signal) : reach(open, signal, patienceSeconds);
  const line =
    socketPath === undefined
      ? dial()
      : attempt((onread) => connectSocket({ path: socketPath, onread }), signal).catch(dial);
  line
    .then((reached) => {
      if (!call.hasEnded) listener.onConnected?.(reached.connection.socket.stream);
      if (!call.hasEnded) request(reached, headers, call, listener);
    })
    .catch((error: unknown) => call.onEnd({ code: Code.Unavailable, details: messageOf(error) }));
  return call;
}
