import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { type Address, formatAddress, isLoopback, parseAddress } from "../../lib/address";
import { MpiError } from "../../lib/errors";
import { mayListenWidely } from "../../lib/grpc/access";
import { localAddressTowards } from "./transports/grpc/route";
import type { Settings } from "../../lib/settings";
import type { ProgramVersion } from "../../proto/generated/rankwire/internal/v1/coordinator";
import { LeasedLine } from "./diagnosis/lease";
import { joinSession } from "./join-session";
import { ResumingLine } from "./resuming-line";
import type { Session } from "./session";
import { rankObservers } from "./tracing";
import { affinity, crowdsOutShard, hasCoreToItself, usableCores } from "./transports/cores";
import { connectControlLine, redialler } from "./transports/grpc/control-line";
import { PeerTransport } from "./transports/grpc/peer-transport";
import { RealClock } from "./transports/real-clock";
import { Arena } from "./transports/shared-memory/arena";
import { RingTransport } from "./transports/shared-memory/ring-transport";
import { findSeat } from "./transports/shared-memory/seat";
import { grpcWindowDialer } from "./transports/window/grpc";
import { rankLog, warnerFor } from "./warnings";

const ALL_INTERFACES = ["0.0.0.0", "::"];

/** Where a rank listens by default, and the host that it gives its peers. */
async function ownHosts(coordinator: Address, settings: Settings): Promise<{ bound: string; shown: string }> {
  const routed = await localAddressTowards(coordinator);
  // On the coordinator's own host its name may resolve to 127.0.1.1, while other hosts get a real address for it.
  const isMasked = isLoopback(routed) && !isLoopback(coordinator.host) && mayListenWidely(settings);
  return isMasked ? { bound: "0.0.0.0", shown: coordinator.host } : { bound: routed, shown: routed };
}

/** Joins a job of real processes, and of the threads in them. */
export async function joinOverGrpc(
  coordinator: string,
  settings: Settings,
  program?: ProgramVersion,
): Promise<Session> {
  const size = settings.join ? 0 : settings.size;
  if (size === undefined) {
    throw new MpiError(
      "MPI_ERR_ARG",
      "RANKWIRE_COORDINATOR is set, so RANKWIRE_SIZE must give the number of ranks",
    );
  }
  const coordinatorAddress = parseAddress(coordinator);
  // The threads of one process may be taken in at different times, so newcomers share no memory.
  const seat = settings.join ? undefined : findSeat();
  const arena = seat && seat.count > 1 ? new Arena(seat) : undefined;
  const observe = await rankObservers(settings);
  const line = await connectControlLine(coordinator, settings, settings.joinTimeoutSeconds);
  const control = new LeasedLine(
    new ResumingLine(line, redialler(coordinator, settings)),
    coordinator,
    settings,
  );
  let transport: PeerTransport | undefined;
  try {
    const own = await ownHosts(coordinatorAddress, settings);
    const listen =
      settings.listen === undefined ? { host: own.bound, port: 0 } : parseAddress(settings.listen);
    const peers = (transport = await PeerTransport.start(
      formatAddress(listen),
      settings,
      settings.socketFolder,
    ));
    arena?.showPort(peers.port);
    const advertised = settings.advertise ?? (ALL_INTERFACES.includes(listen.host) ? own.shown : listen.host);
    const host = settings.hostName ?? hostname();
    return await joinSession({
      settings: { ...settings, size },
      member: {
        address: formatAddress({ host: advertised, port: peers.port }),
        node: settings.node ?? host,
        process: seat?.process ?? randomBytes(6).toString("hex"),
        host,
        cores: usableCores(),
        affinity: affinity(),
        socketPath: peers.socketPath,
        supervisor: settings.supervisor,
      },
      control,
      isWatched: true,
      program,
      equip(roster) {
        const pollSeconds = hasCoreToItself(roster) ? settings.pollSeconds : 0;
        const rings = arena && new RingTransport(arena, roster, peers, pollSeconds);
        const clock = rings?.clock ?? new RealClock(pollSeconds);
        peers.wire({ roster, onTraffic: () => clock.keepPolling() });
        return {
          transport: rings ?? peers,
          clock,
          observer: observe?.(roster),
          warn: warnerFor(roster.rank, rankLog(settings, roster)),
          probes: control,
          dialWindow: grpcWindowDialer(settings, {
            socketPaths: roster.windowSocketPaths,
            onSend: crowdsOutShard(roster) ? () => clock.stopPolling() : undefined,
          }),
        };
      },
    });
  } catch (error) {
    transport?.close();
    control.close();
    throw error;
  }
}
