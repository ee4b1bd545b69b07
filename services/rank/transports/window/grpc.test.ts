import { readSettings } from "../../../../lib/settings";
import { freePort } from "../../../../test/support/redis";
import { failureOf, startReplicas } from "../../../../test/support/windows";
import { runWorld } from "../../../../test/support/world";
import { startWindowService } from "../../../window/server";
import { grpcWindowDialer } from "./grpc";

const replicaAt = (address, settings) => ({
  addresses: [address],
  dialerFor: () => grpcWindowDialer(readSettings({}, settings)),
});
const creationFailure = async (replicas) =>
  (await runWorld({ size: 1, replicas }, (world) => failureOf(world.allocateWindow(Int8Array, 1))))[0];

test("a replica may start after the rank that needs it", async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const job = runWorld({ size: 1, replicas: replicaAt(address, {}) }, async (world) => {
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
  expect(await creationFailure(replicaAt(address, { joinTimeoutSeconds: 0.1 }))).toMatch(
    `replica at ${address} was not reached in 0.1 s`,
  );
});

test("a wrong token is refused", async () => {
  const { addresses, close } = await startReplicas(1, {});
  expect(await creationFailure(replicaAt(addresses[0], { token: "other" })).finally(close)).toMatch(
    "the token is missing or wrong",
  );
});
