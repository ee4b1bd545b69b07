// ioredis, set up for each way of running Redis.
import { randomInt } from "node:crypto";
import { isIP } from "node:net";
import { Cluster, Redis, type RedisOptions } from "ioredis";
import type { RedisLocation } from "./url";

export type RedisClient = Redis | Cluster;

const MAX_RETRY_DELAY_MS = 200;

export function retryDelayMs(attempt: number): number {
  return Math.min(2 ** attempt, MAX_RETRY_DELAY_MS);
}

/** ioredis takes one error from a socket, but TLS may give several, and an unheard one would end the process. */
function hearingSockets(client: Redis): Redis {
  const hear = (): unknown => (client as Partial<Redis>).stream?.on("error", () => undefined);
  // Through a Sentinel, the socket is made long after "connecting".
  return client.on("connecting", () => setImmediate(hear)).on("connect", hear);
}

/** A client that connects again by itself. A command fails as soon as its connection does, and is not kept. */
export function openClient(location: RedisLocation, timeoutMs: number): RedisClient {
  const { kind, nodes, usesTls, db, username, password } = location;
  // A connection that has gone silent is replaced while there is still time.
  const silenceMs = timeoutMs / 2;
  const tls = usesTls ? {} : undefined;
  const eachNode = {
    username,
    password,
    tls,
    socketTimeout: silenceMs,
    connectTimeout: silenceMs,
    disconnectTimeout: 0,
    protocol: 2,
    // These three would need rights that nothing else does.
    enableReadyCheck: false,
    disableClientInfo: true,
    maintNotifications: "disabled",
  } satisfies RedisOptions;

  if (kind === "cluster") {
    return new Cluster([...nodes], {
      redisOptions: eachNode,
      enableOfflineQueue: false,
      enableReadyCheck: false,
      clusterRetryStrategy: retryDelayMs,
      slotsRefreshTimeout: silenceMs,
      // A certificate names the host, so the name must reach TLS unresolved.
      dnsLookup: (host, found) => found(null, host),
    }).on("+node", hearingSockets);
  }

  const options = {
    ...eachNode,
    db,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    retryStrategy: retryDelayMs,
    // After a failover, the address leads to the new primary only for a new connection.
    reconnectOnError: ({ message }) => /\bREADONLY\b/.test(message),
  } satisfies RedisOptions;
  if (kind === "server") {
    const { host, port } = nodes[0]!;
    const named = tls && isIP(host) === 0 ? { servername: host } : tls;
    return hearingSockets(new Redis({ ...options, host, port, tls: named }));
  }
  return hearingSockets(
    new Redis({
      ...options,
      sentinels: [...nodes],
      name: location.primaryName,
      sentinelUsername: location.sentinelUsername,
      sentinelPassword: location.sentinelPassword,
      sentinelTLS: tls,
      enableTLSForSentinelMode: usesTls,
      sentinelCommandTimeout: silenceMs,
      sentinelRetryStrategy: retryDelayMs,
      sentinelReconnectStrategy: retryDelayMs,
      failoverDetector: true,
    }),
  );
}

/** One more connection, which ends at its first fault. In a Cluster any node will do, as each gets every message. */
export function openSubscriber(client: RedisClient): Redis | undefined {
  const nodes = client instanceof Cluster ? client.nodes() : [client];
  if (nodes.length === 0) return undefined;
  const options = { lazyConnect: true, retryStrategy: null, readOnly: false, db: 0 };
  return hearingSockets(nodes[randomInt(nodes.length)]!.duplicate(options)).on("error", () => undefined);
}
