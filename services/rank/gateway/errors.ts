// How a failure reaches a client.
import type { OutgoingHttpHeaders } from "node:http2";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { status } from "@grpc/grpc-js";
import { messageOf, MpiError, type MpiErrorCode } from "../../../lib/errors";
import { trailersOf } from "../../../lib/grpc/splice/status";
import { CallError } from "../../../proto/generated/rankwire/v1/error";

/** Clients refuse trailers above 8 KiB, and these hold the message three times, escaped. */
const MAX_TRAILER_MESSAGE_BYTES = 1000;

/** Every other class blames an argument. */
const STATUSES: Partial<Record<MpiErrorCode, status>> = {
  MPI_ERR_COMM: status.NOT_FOUND,
  MPI_ERR_WIN: status.NOT_FOUND,
  MPI_ERR_NOT_SAME: status.FAILED_PRECONDITION,
  MPI_ERR_RMA_SYNC: status.FAILED_PRECONDITION,
  MPI_ERR_ASSERT: status.FAILED_PRECONDITION,
  MPI_ERR_REQUEST: status.FAILED_PRECONDITION,
  MPI_ERR_OTHER: status.FAILED_PRECONDITION,
  MPI_ERR_RMA_RANGE: status.OUT_OF_RANGE,
  MPI_ERR_NO_MEM: status.RESOURCE_EXHAUSTED,
  MPI_ERR_TRUNCATE: status.RESOURCE_EXHAUSTED,
  // Not UNAVAILABLE, which invites a blind retry: the client must start its round again.
  MPI_ERR_REVOKED: status.ABORTED,
  MPI_ERR_PROC_FAILED: status.ABORTED,
  MPI_ERR_PROC_ABORTED: status.ABORTED,
  MPI_ERR_PENDING: status.ABORTED,
  MPI_ERR_ACCESS: status.PERMISSION_DENIED,
  MPI_ERR_INTERN: status.INTERNAL,
  MPI_ERR_IO: status.INTERNAL,
};

/** A failure whose class does not decide its status. */
export class StatusError extends MpiError {
  readonly status: status;

  constructor(code: MpiErrorCode, detail: string, grpcStatus: status) {
    super(code, detail);
    this.status = grpcStatus;
  }
}

export function cancelled(): StatusError {
  return new StatusError("MPI_ERR_PENDING", "the client stopped waiting for this call", status.CANCELLED);
}

export function toCallError(thrown: unknown): CallError & { status: status } {
  const error = thrown instanceof MpiError ? thrown : new MpiError("MPI_ERR_INTERN", messageOf(thrown));
  const code = error instanceof StatusError ? error.status : STATUSES[error.code];
  return { mpiClass: error.code, message: error.message, status: code ?? status.INVALID_ARGUMENT };
}

function shortened(message: string): string {
  const bytes = Buffer.from(message);
  const isLong = bytes.length > MAX_TRAILER_MESSAGE_BYTES;
  return bytes.toString("utf8", 0, MAX_TRAILER_MESSAGE_BYTES) + (isLong ? "…" : "");
}

/** A google.rpc.Status whose one detail is the error. */
function richStatus(error: CallError): Buffer {
  const { LengthDelimited, Varint } = WireType;
  const writer = new BinaryWriter().tag(1, Varint).int32(error.status);
  writer.tag(2, LengthDelimited).string(error.message).tag(3, LengthDelimited).fork();
  writer.tag(1, LengthDelimited).string("type.googleapis.com/rankwire.v1.CallError");
  CallError.encode(error, writer.tag(2, LengthDelimited).fork()).join();
  return Buffer.from(writer.join().finish());
}

export function toTrailers(thrown: unknown): OutgoingHttpHeaders {
  const error = toCallError(thrown);
  error.message = shortened(error.message);
  return {
    ...trailersOf({ code: error.status, details: error.message }),
    "rankwire-error-class": error.mpiClass,
    "grpc-status-details-bin": richStatus(error).toString("base64"),
  };
}
