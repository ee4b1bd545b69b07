import { readSettings } from "../../../../lib/settings";
import { freePort } from "../../../../test/support/redis";
import { failureOf, startShards } from "../../../../test/support/windows";
import { runWorld } from "../../../../test/support/world";
import { startWindowService } from "../../../window/server";
import { grpcWindowDialer } from "./grpc";

const shardAt = (address, settings) => ({
  addresses: [address],
  dialerFor: () => grpcWindowDialer(readSettings({}, settings)),
});
const creationFailure = async (shards) =>
  (await runWorld({ size: 1, shards }, (world) => failureOf(world.allocateWindow(Int8Array, 1))))[0];

test("a shard may start after the rank that needs it", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const job = runWorld({ size: 1, shards: shardAt(address, {}) }, async (world) => {
    const win = await world.allocateWindow(Int8Array, 3);
    await win.free();
    return win.lengths;
  });
  await new Promise((resolve) => setTimeout(resolve, 100));
  const service = await startWindowService(address, readSettings({}));
  expect(await job.finally(() => service.close())).toEqual([[3]]);
});

test("one that never starts is named", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  expect(await creationFailure(shardAt(address, { joinTimeoutSeconds: 0.1 }))).toMatch(
    `shard at ${address} was not reached in 0.1 s`,
  );
});

test("a wrong token is refused", async () => {
  const { addresses, close } = await startShards(1, {});
  expect(await creationFailure(shardAt(addresses[0], { token: "other" })).finally(close)).toMatch(
    "the token is missing or wrong",
  );
});

test("a large get that still waits for the socket does not see the put that follows it", async () => {
  const LENGTH = 2 ** 19;
  const service = await startWindowService("127.0.0.1:0", readSettings({}));
  const job = runWorld({ size: 1, shards: shardAt(service.address, {}) }, async (world) => {
    const win = await world.createWindow(new Float64Array(LENGTH).fill(1));
    const [old] = await win.withLock(0, () =>
      Promise.all([win.get({ target: 0 }), win.put(Float64Array.of(2), { target: 0, offset: LENGTH - 1 })]),
    );
    await win.fence();
    await win.free();
    return [old.at(-1), win.local.at(-1)];
  });
  expect(await job.finally(() => service.close())).toEqual([[1, 2]]);
});
