import { randomBytes } from "node:crypto";
import type { Writable } from "node:stream";
import type { ListenOptions } from "../../lib/grpc/listener";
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
import { StackRequests } from "./stack-requests";
import { observeJobs } from "./tracing";

export type CoordinatorOptions = Pick<ListenOptions, "flag"> &
  Omit<CoordinatorParts, "after" | "newGeneration" | "onJobStarted">;

interface RunningCoordinator extends RunningServer {
  /** Resolves once no rank or supervisor has a line to it. */
  readonly whenUnattended: () => Promise<void>;
}

export async function startCoordinator(
  listen: string,
  settings: Partial<Settings>,
  options: CoordinatorOptions,
  otherServices: readonly Service[] = [],
): Promise<RunningCoordinator> {
  const lines = new Set<Promise<unknown>>();
  const track = (stream: Writable, onClosed: () => void): void => {
    stream.on("end", () => stream.end()).on("close", onClosed);
    const line: Promise<unknown> = new Promise((resolve) =>
      stream.on("close", () => resolve(lines.delete(line))),
    );
    lines.add(line);
  };
  const coordinator = new Coordinator({
    ...options,
    after,
    onJobStarted: await observeJobs(settings),
    newGeneration: () => randomBytes(8).toString("hex"),
  });
  const stacks = new StackRequests();
  const implementation: CoordinatorServiceServer = {
    attend(stream) {
      const attendance = coordinator.attend({
        send(message) {
          if (stream.writable) stream.write({ message: stacks.onEvent(message) });
        },
      });
      stream.on("data", ({ message }: AttendRequest) => {
        if (message) attendance.onRequest(message);
      });
      track(stream, () => attendance.onClosed());
    },
    supervise(stream) {
      const supervision = coordinator.supervise({
        send(orders) {
          if (stream.writable) stream.write(orders);
        },
      });
      stream.on("data", (report: SuperviseRequest) => supervision.onReport(report));
      track(stream, () => supervision.onClosed());
    },
    renew: ({ request }, respond) =>
      respond(null, { ...coordinator.renew(request), wantsStack: stacks.onRenewal(request) }),
    status: ({ request }, respond) =>
      void stacks
        .add(request, () => coordinator.status(request.job))
        .then((jobs) => respond(null, { jobs }), respond),
  };
  const services = [{ definition: CoordinatorServiceService, implementation }, ...otherServices];
  const server = await startServer(listen, settings, services, { flag: options.flag });
  const whenUnattended = async (): Promise<void> => {
    while (lines.size > 0) await Promise.all(lines);
  };
  return { ...server, whenUnattended };
}
