import { MpiError } from "../../../../lib/errors";
import type { Access } from "../../../../lib/grpc/access";
import { openCall } from "../../../../lib/grpc/splice/client";
import { Code, type Status } from "../../../../lib/grpc/splice/status";
import { encodedMessage, gathering } from "../../../../lib/grpc/splice/whole-messages";
import {
  AttendRequest,
  AttendResponse,
  CoordinatorServiceService,
} from "../../../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlLine, ControlListener } from "../../ports/control";

function lossOf(address: string, { code, details }: Status): MpiError {
  return code === Code.Unauthenticated
    ? new MpiError(
        "MPI_ERR_ACCESS",
        `the coordinator at ${address} refused this rank's token: set RANKWIRE_TOKEN to the job's`,
      )
    : new MpiError("MPI_ERR_PROC_FAILED", `lost the coordinator at ${address}: ${details}`);
}

/** Waits for the coordinator, which may start later than this rank, or not have a name yet. */
export function connectControlLine(
  address: string,
  access: Access,
  timeoutSeconds: number,
): Promise<ControlLine> {
  return new Promise((resolve, reject) => {
    let listener: ControlListener | undefined;
    let ending: Status | undefined;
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
