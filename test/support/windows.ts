import { readSettings, type Settings } from "../../lib/settings";
import { grpcWindowDialer } from "../../services/rank/transports/window/grpc";
import { startWindowService } from "../../services/window/server";
import { describeWithRedis, startRedis } from "./redis";
import { runWorld } from "./world";

/** Shards that serve gRPC on loopback, in the form that `runWorld` takes. */
export async function startShards(count: number, overrides: Partial<Settings>) {
  const settings = readSettings({}, { token: "test", ...overrides });
  const services = await Promise.all(
    Array.from({ length: count }, () => startWindowService("127.0.0.1:0", settings, { patienceSeconds: 60 })),
  );
  return {
    services,
    addresses: services.map(({ address }) => address),
    dialerFor: () => grpcWindowDialer(settings),
    close: () => Promise.all(services.map((service) => service.close())),
  };
}

/** Defines a suite twice: on the embedded store, and on two shards that share a real Redis. */
export function describeOnBothStores(name: string, body: (run) => void, run = runWorld) {
  describe(`${name}, in memory`, () => body(run));
  describeWithRedis(`${name}, on Redis with two shards`, () => {
    let redis, shards;
    beforeAll(async () => {
      redis = await startRedis();
      // So long that a lost wake-up shows as a hang, and no heartbeat hides it.
      shards = await startShards(2, {
        redis: redis.url,
        redisTimeoutSeconds: 900,
        redisExpirySeconds: 900,
      });
    });
    afterAll(async () => {
      await shards.close();
      await redis.stop();
    });
    body((options, program) => run({ ...options, shards }, program));
  });
}

/** The message of the failure that `call` must have. */
export function failureOf(call: Promise<unknown>): Promise<string> {
  return call.then(
    () => "no failure",
    (error) => error.message,
  );
}
