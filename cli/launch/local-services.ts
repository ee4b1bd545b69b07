import { formatAddress, parseAddress } from "../../lib/address";
import type { Settings } from "../../lib/settings";
import { type CoordinatorOptions, startCoordinator } from "../../services/coordinator/server";
import { type RunningWindowService, startWindowService } from "../../services/window/server";

export interface LocalServices {
  /** The coordinator's host:port. */
  readonly coordinator: string;
  /** Resolves once no rank has a line to the coordinator. */
  whenUnattended(): Promise<void>;
  close(): Promise<void>;
}

export interface LocalShards {
  readonly count: number;
  /** Where their Unix sockets go. Without it, ranks reach them over TCP. */
  readonly socketFolder: string | undefined;
  /** The host that ranks dial, if it is not the one to listen on. */
  readonly advertise?: string;
}

/** Starts the window shards and the coordinator of one job in this process. */
export async function startLocalServices(
  listen: string,
  settings: Settings,
  { count, socketFolder, advertise }: LocalShards,
  listeners: Omit<CoordinatorOptions, "windowAddresses" | "windowSocketPaths">,
): Promise<LocalServices> {
  const shards: RunningWindowService[] = [];
  const closeShards = async (): Promise<void> => {
    await Promise.all(shards.map((shard) => shard.close()));
  };
  const { host } = parseAddress(listen);
  const anyPort = formatAddress({ host, port: 0 });
  try {
    while (shards.length < count) shards.push(await startWindowService(anyPort, settings, { socketFolder }));
    const coordinator = await startCoordinator(listen, settings, {
      windowAddresses: shards.map(({ address }) =>
        formatAddress({ host: advertise ?? host, port: parseAddress(address).port }),
      ),
      windowSocketPaths: Object.fromEntries(
        shards.flatMap(({ address, socketPath }) => (socketPath ? [[address, socketPath]] : [])),
      ),
      ...listeners,
    });
    return {
      coordinator: coordinator.address,
      whenUnattended: coordinator.whenUnattended,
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
