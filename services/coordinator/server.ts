import { randomBytes } from "node:crypto";
import { type RunningServer, type Service, startServer } from "../../lib/grpc/server";
import type { Settings } from "../../lib/settings";
import { after } from "../../lib/timer";
import {
  type AttendRequest,
  type CoordinatorServiceServer,
  CoordinatorServiceService,
} from "../../proto/generated/rankwire/internal/v1/coordinator";
import type { SuperviseRequest } from "../../proto/generated/rankwire/internal/v1/supervision";
import { Coordinator, type CoordinatorParts } from "./core/coordinator";
import { observeJobs } from "./tracing";

export async function startCoordinator(
  listen: string,
  settings: Partial<Settings>,
  options: Pick<
    CoordinatorParts,
    "windowAddresses" | "windowSocketPaths" | "onJobFormed" | "onJobFailed" | "onRankFailed" | "onNews"
  >,
  otherServices: readonly Service[] = [],
): Promise<RunningServer> {
  const coordinator = new Coordinator({
    ...options,
    after,
    onJobStarted: await observeJobs(settings),
    newGeneration: () => randomBytes(8).toString("hex"),
  });
  const implementation: CoordinatorServiceServer = {
    attend(stream) {
      const attendance = coordinator.attend({
        send(message) {
          if (stream.writable) stream.write({ message });
        },
      });
      stream.on("data", ({ message }: AttendRequest) => {
        if (message) attendance.onRequest(message);
      });
      stream.on("end", () => stream.end());
      stream.on("close", () => attendance.onClosed());
    },
    supervise(stream) {
      const supervision = coordinator.supervise({
        send(orders) {
          if (stream.writable) stream.write(orders);
        },
      });
      stream.on("data", (report: SuperviseRequest) => supervision.onReport(report));
      stream.on("end", () => stream.end());
      stream.on("close", () => supervision.onClosed());
    },
    renew: ({ request }, respond) => respond(null, coordinator.renew(request)),
    status: ({ request }, respond) =>
      void coordinator.status(request.job).then((jobs) => respond(null, { jobs }), respond),
  };
  return startServer(listen, settings, [
    { definition: CoordinatorServiceService, implementation },
    ...otherServices,
  ]);
}
