import { type ServiceError, status } from "@grpc/grpc-js";
import { MpiError } from "../../../../lib/errors";
import { type Access, callMetadata } from "../../../../lib/grpc/access";
import { dial } from "../../../../lib/grpc/dial";
import {
  type AttendResponse,
  CoordinatorServiceClient,
} from "../../../../proto/generated/rankwire/internal/v1/coordinator";
import type { ControlLine } from "../../ports/control";

function lossOf(address: string, { code, details }: Pick<ServiceError, "code" | "details">): MpiError {
  return code === status.UNAUTHENTICATED
    ? new MpiError(
        "MPI_ERR_ACCESS",
        `the coordinator at ${address} refused this rank's token: set RANKWIRE_TOKEN to the job's`,
      )
    : new MpiError("MPI_ERR_PROC_FAILED", `lost the coordinator at ${address}: ${details}`);
}

const FIRST_ATTEMPT_MS = 2000;
const LONGEST_ATTEMPT_MS = 16_000;

/**
 * Each attempt has a new connection. A Kubernetes Service that is not wired up yet may drop packets and not
 * refuse them, and TCP alone would then go on trying the dead path for two minutes.
 */
async function reach(
  address: string,
  access: Access,
  timeoutSeconds: number,
): Promise<CoordinatorServiceClient> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  for (let attemptMs = FIRST_ATTEMPT_MS; ; attemptMs = Math.min(2 * attemptMs, LONGEST_ATTEMPT_MS)) {
    const client = dial(CoordinatorServiceClient, address, access);
    const until = Math.min(Date.now() + attemptMs, deadline);
    if (!(await new Promise((resolve) => client.waitForReady(until, resolve)))) return client;
    client.close();
    if (until < deadline) continue;
    throw new MpiError(
      "MPI_ERR_OTHER",
      `cannot reach the coordinator at ${address} within ${timeoutSeconds} s: start it, or correct RANKWIRE_COORDINATOR`,
    );
  }
}

/** Waits for the coordinator, which may start later than this rank, or not have a name yet. */
export async function connectControlLine(
  address: string,
  access: Access,
  timeoutSeconds: number,
): Promise<ControlLine> {
  const client = await reach(address, access, timeoutSeconds);
  const stream = client.attend(callMetadata(access));
  let open = true;
  const close = (): void => {
    open = false;
    stream.cancel();
    client.close();
  };
  // The status event reports it.
  stream.on("error", () => undefined);
  return {
    listen(listener) {
      stream.on("data", ({ message }: AttendResponse) => {
        if (message && open) listener.onEvent(message);
      });
      stream.on("status", (ending) => {
        if (!open) return;
        close();
        listener.onLost(lossOf(address, ending));
      });
    },
    send(message) {
      if (open) stream.write({ message });
    },
    close,
  };
}
