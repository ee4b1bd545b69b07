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

/** Starts the window shards and the coordinator of one job in this process. */
export async function startLocalServices(
  listen: string,
  settings: Settings,
  { count, socketFolder }: LocalShards,
  listeners: Pick<CoordinatorParts, "onJobFormed" | "onJobFailed" | "onRankFailed">,
): Promise<LocalServices> {
  const shards: RunningWindowService[] = [];
  const closeShards = async (): Promise<void> => {
    await Promise.all(shards.map((shard) => shard.close()));
  };
  try {
    while (shards.length < count) shards.push(await startWindowService(listen, settings, { socketFolder }));
    const coordinator = await startCoordinator(listen, settings, {
      windowAddresses: shards.map(({ address }) => address),
      windowSocketPaths: Object.fromEntries(
        shards.flatMap(({ address, socketPath }) => (socketPath ? [[address, socketPath]] : [])),
      ),
      ...listeners,
    });
    return {
      coordinator: coordinator.address,
      close() {
        coordinator.close();
        return closeShards();
      },
    };
  } catch (thrown) {
    await closeShards();
    throw thrown;
  }
}
