import { join } from "node:path";
import { scratchFolder } from "../../test/support/launch";
import { costOf } from "./cost-curve";
import { placeRanks, resolvePlatform } from "./platform";
import { readPlatformFile } from "./platform-file";

test("a cost is by the largest threshold strictly below the size", () => {
  const { os } = resolvePlatform({ os: "10:5:1;1:3:2" });
  expect([1, 2, 10, 11].map((bytes) => costOf(os, bytes))).toEqual([0, 7, 23, 16]);
  expect(costOf(resolvePlatform({ or: "0:2us:1ns" }).or, 1000)).toBeCloseTo(3e-6, 15);
});

test.each(["1.25GB/s", "1.25GBps", "10Gbps", "10Gbit/s", "1250 MB/s", 1.25e9])(
  "a bandwidth of %s",
  (bandwidth) => {
    expect(resolvePlatform({ bandwidth }).bandwidth).toBe(1.25e9);
  },
);

test.each([
  [{ bandwidth: 0 }, /platform.bandwidth must be a rate above 0/],
  [{ latency: -1 }, /platform.latency must be a time/],
  [{ os: "1:2:3:4" }, /threshold:startup:perByte/],
  [{ latancy: 1 }, /latancy is not a setting/],
  [{ asyncSmallThresh: 1e6 }, /must not be above send-is-detached-thresh/],
])("%j is refused", (options, message) => {
  expect(() => resolvePlatform(options)).toThrow(message);
});

test("ranks fill nodes in order", () => {
  expect(placeRanks(resolvePlatform({ ranksPerNode: 2 }), 5)).toEqual([0, 0, 1, 1, 2]);
  expect(placeRanks(resolvePlatform({ nodes: 2 }), 5)).toEqual([0, 0, 0, 1, 1]);
  expect(() => placeRanks(resolvePlatform({ nodes: 2, ranksPerNode: 2 }), 5)).toThrow(/cannot hold 5/);
});

test("a file may have a BOM and SimGrid's names, and a wrong key is named", () => {
  const folder = scratchFolder({
    good: '\ufeff{"version": 1,\r\n"Ranks-Per-Node": 4, "smpi/os": "0:1:0"}',
    bad: '{"speeed": 1}',
  });
  expect(readPlatformFile(join(folder, "good"))).toEqual({ ranksPerNode: 4, os: "0:1:0" });
  expect(() => readPlatformFile(join(folder, "bad"))).toThrow(/"speeed" in .*bad is not a setting/);
});
