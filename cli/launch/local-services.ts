import type { Settings } from "../../lib/settings";
import type { CoordinatorParts } from "../../services/coordinator/core/coordinator";
import { startCoordinator } from "../../services/coordinator/server";
import { type RunningWindowService, startWindowService } from "../../services/window/server";

export interface LocalServices {
  /** The coordinator's host:port. */
  readonly coordinator: string;
  close(): Promise<void>;
}

export interface LocalShards {
  readonly count: number;
  /** Where their Unix sockets go. Without it, ranks reach them over TCP. */
  readonly socketFolder: string | undefined;
}

/** Starts the window replicas and the coordinator of one job in this process. */
export async function startLocalServices(
  listen: string,
  settings: Settings,
  { count, socketFolder }: LocalShards,
  listeners: Pick<CoordinatorParts, "onJobFormed" | "onJobFailed" | "onRankFailed">,
): Promise<LocalServices> {
  const replicas: RunningWindowService[] = [];
  const closeReplicas = async (): Promise<void> => {
    await Promise.all(replicas.map((replica) => replica.close()));
  };
  try {
    while (replicas.length < count) replicas.push(await startWindowService(listen, settings, { socketFolder }));
    const coordinator = await startCoordinator(listen, settings, {
      windowAddresses: replicas.map(({ address }) => address),
      windowSocketPaths: Object.fromEntries(
        replicas.flatMap(({ address, socketPath }) => (socketPath ? [[address, socketPath]] : [])),
      ),
      ...listeners,
    });
    return {
      coordinator: coordinator.address,
      close() {
        coordinator.close();
        return closeReplicas();
      },
    };
  } catch (thrown) {
    await closeReplicas();
    throw thrown;
  }
}
