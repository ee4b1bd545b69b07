import { type ServiceError, status } from "@grpc/grpc-js";
import { MpiError } from "../../lib/errors";
import type { Access } from "../../lib/grpc/access";
import { callMetadata, dial } from "../../lib/grpc/dial";
import { CoordinatorServiceClient } from "../../proto/generated/rankwire/internal/v1/coordinator";
import type { JobStatus } from "../../proto/generated/rankwire/internal/v1/diagnosis";

const PATIENCE_SECONDS = 15;

function refusal(address: string, { code, details }: ServiceError): MpiError {
  if (code === status.UNAUTHENTICATED)
    return new MpiError(
      "MPI_ERR_ACCESS",
      `the coordinator at ${address} wants the job's token: set RANKWIRE_TOKEN`,
    );
  const what =
    code === status.DEADLINE_EXCEEDED
      ? `has not answered for ${PATIENCE_SECONDS} s: it is frozen or cut off`
      : `cannot be reached: ${details}`;
  return new MpiError("MPI_ERR_OTHER", `the coordinator at ${address} ${what}`);
}

/** `job` is "" for all of the coordinator's jobs. */
export function askStatus(
  address: string,
  access: Access,
  job: string,
  stacks = false,
): Promise<JobStatus[]> {
  const client = dial(CoordinatorServiceClient, address, access);
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  return new Promise<JobStatus[]>((resolve, reject) => {
    client.status({ job, stacks }, callMetadata(access), { deadline }, (error, response) =>
      error ? reject(refusal(address, error)) : resolve(response.jobs),
    );
  }).finally(() => client.close());
}
