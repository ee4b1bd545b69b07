import {
  type Metadata,
  Server,
  type ServiceDefinition,
  status,
  type UntypedHandleCall,
  type UntypedServiceImplementation,
} from "@grpc/grpc-js";
import { formatAddress, parseAddress } from "../address";
import { messageOf, MpiError } from "../errors";
import { after } from "../timer";
import { type Access, checkedToken, checkExposure, isAuthorized } from "./access";
import { SHARED_OPTIONS } from "./options";
import { manageSessions } from "./server-sessions";
import { serverCredentials } from "./tls";

export interface Service {
  readonly definition: ServiceDefinition;
  readonly implementation: UntypedServiceImplementation;
  /** Answers without the token, as health must for a probe. */
  readonly isPublic?: boolean;
}

export interface RunningServer {
  /** host:port, with the port that was really bound. */
  readonly address: string;
  readonly port: number;
  /** Ends every call and connection at once. */
  close(): void;
  /** Takes no new calls, and gives those that run this long to end before it closes. */
  drain(seconds: number): Promise<void>;
}

interface IncomingCall {
  readonly metadata: Metadata;
  emit(event: "error", error: unknown): boolean;
}

/** Checks the token once a call. An interceptor would do too, but it would tax every streamed message. */
function guarded(handler: UntypedHandleCall, access: Access): UntypedHandleCall {
  return (call: IncomingCall, respond?: (error: unknown) => void): void => {
    if (isAuthorized(access, call.metadata)) {
      (handler as (...args: unknown[]) => void)(call, respond);
      return;
    }
    const refusal = {
      code: status.UNAUTHENTICATED,
      details: 'the token is missing or wrong: send the header "authorization: Bearer TOKEN"',
    };
    if (respond) respond(refusal);
    else call.emit("error", refusal);
  };
}

export async function startServer(
  listen: string,
  access: Access,
  services: readonly Service[],
): Promise<RunningServer> {
  const { host } = parseAddress(listen);
  checkExposure(host, access);
  if (access.token !== undefined) checkedToken(access.token);
  const credentials = serverCredentials(access);
  const server = new Server(SHARED_OPTIONS);
  const endSessions = manageSessions(server);
  for (const { definition, implementation, isPublic } of services) {
    const handlers = Object.entries(implementation).map(
      ([name, call]) => [name, isPublic ? call : guarded(call, access)] as const,
    );
    server.addService(definition, Object.fromEntries(handlers));
  }
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync(listen, credentials, (error, bound) => {
      if (error) reject(new MpiError("MPI_ERR_OTHER", `cannot listen on ${listen}: ${messageOf(error)}`));
      else resolve(bound);
    });
  });
  const close = (): void => {
    server.forceShutdown();
    endSessions();
  };
  const drain = (seconds: number): Promise<void> =>
    new Promise<unknown>((resolve) => {
      server.tryShutdown(resolve);
      after(seconds, () => resolve(undefined));
    }).then(close);
  return { address: formatAddress({ host, port }), port, close, drain };
}
