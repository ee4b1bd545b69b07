import { MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { openCall } from "../../../../lib/grpc/splice/client";
import { Code, type GrpcStatus } from "../../../../lib/grpc/splice/status";
import { encodedMessage, gathering } from "../../../../lib/grpc/splice/whole-messages";
import { setTimeout } from "../../../../lib/timer";
import {
  AttendRequest,
  AttendResponse,
  CoordinatorServiceService,
} from "../../../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlLine, ControlListener } from "../../ports/control";

/** A path that drops packets is given up after this long, so that a new coordinator is found well within a lease. */
const REDIAL_SECONDS = 2;
/** Keeps a proxy that accepts and then hangs up from being dialled in a tight loop. */
const REDIAL_PAUSE_MS = 50;

export function lossOf(address: string, { code, details }: GrpcStatus): MpiError {
  if (code === Code.Unauthenticated) {
    const detail = `the coordinator at ${address} refused this rank's token: set RANKWIRE_TOKEN to the job's`;
    return new MpiError("MPI_ERR_ACCESS", detail);
  }
  const isPassing = code !== Code.Unimplemented;
  return new MpiError(
    isPassing ? "MPI_ERR_PROC_FAILED" : "MPI_ERR_OTHER",
    `lost the coordinator at ${address}: ${details}`,
  );
}

/** For a line that was lost: tries until a coordinator answers, or until it is told to stop. */
export function redialler(
  address: string,
  access: Access,
): (onReached: (line: ControlLine) => void) => () => void {
  return (onReached) => {
    let isStopped = false;
    const attempt = (): void => {
      if (isStopped) return;
      connectControlLine(address, access, REDIAL_SECONDS).then(
        (line) => (isStopped ? line.close() : onReached(line)),
        retry,
      );
    };
    const retry = (): void => void setTimeout(attempt, REDIAL_PAUSE_MS);
    retry();
    return () => (isStopped = true);
  };
}

/** Waits for the coordinator, which may start later than this rank, or not have a name yet. */
export function connectControlLine(
  address: string,
  access: Access,
  timeoutSeconds: number,
): Promise<ControlLine> {
  return new Promise((resolve, reject) => {
    let listener: ControlListener | undefined;
    let ending: GrpcStatus | undefined;
    const line: ControlLine = {
      listen(given) {
        listener = given;
        if (ending) given.onLost(lossOf(address, ending));
      },
      send: (message) => call.send(encodedMessage(AttendRequest.encode({ message }).finish())),
      close: () => call.end(),
    };
    const target = { address, path: CoordinatorServiceService.attend.path, patienceSeconds: timeoutSeconds };
    const call = openCall(target, access, {
      onConnected: () => resolve(line),
      onMessage: gathering((bytes) => {
        const { message } = AttendResponse.decode(bytes);
        if (message) listener?.onEvent(message);
      }),
      onEnd(status) {
        ending = status;
        listener?.onLost(lossOf(address, status));
        const advice = "start it, or correct RANKWIRE_COORDINATOR";
        const detail = `cannot reach the coordinator at ${address} within ${timeoutSeconds} s: ${advice}`;
        reject(new MpiError("MPI_ERR_OTHER", `${detail} (${status.details})`));
      },
    });
  });
}
