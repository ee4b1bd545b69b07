import type { IncomingHttpHeaders, OutgoingHttpHeaders } from "node:http2";
import { unescape } from "node:querystring";

/** The gRPC status codes that spliced calls use. */
export const Code = {
  Ok: 0,
  Cancelled: 1,
  Unknown: 2,
  AlreadyExists: 6,
  FailedPrecondition: 9,
  Unimplemented: 12,
  Internal: 13,
  Unavailable: 14,
  Unauthenticated: 16,
} as const;

/** How a call ended. */
export interface GrpcStatus {
  readonly code: number;
  readonly details: string;
}

export function trailersOf({ code, details }: GrpcStatus): OutgoingHttpHeaders {
  return { "grpc-status": String(code), "grpc-message": encodeURI(Buffer.from(details).toString()) };
}

export function statusIn(headers: IncomingHttpHeaders): GrpcStatus | undefined {
  const code = headers["grpc-status"];
  if (code === undefined) return undefined;
  return { code: Number(code), details: unescape(String(headers["grpc-message"] ?? "")) };
}
