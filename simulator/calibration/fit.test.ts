import { costOf } from "../platform/cost-curve";
import { resolvePlatform } from "../platform/platform";
import { fitPlatform } from "./fit";

test("a fit recovers the machine that gave the times", () => {
  const line = (sizes, startup, perByte) => sizes.map((bytes) => [bytes, startup + perByte * bytes]);
  const curve = (startup) => [
    ...line([8, 512, 4096], startup, 1e-9),
    ...line([16384, 65536], 2 * startup, 5e-10),
  ];
  const platform = resolvePlatform(
    fitPlatform({
      oneWay: line([8, 2 ** 20, 2 ** 22], 80e-6, 8e-9),
      send: curve(20e-6),
      start: curve(5e-6),
      recv: curve(10e-6),
      wtimeSeconds: 4e-8,
      testSeconds: 1e-6,
      iprobeSeconds: 2e-6,
      eagerBytes: 1000,
      bufferedBytes: 2000,
    }),
  );
  expect(platform).toMatchObject({ bandwidth: 125e6, asyncSmallThresh: 1001, sendIsDetachedThresh: 2001 });
  expect(platform.latency).toBeCloseTo(50e-6, 9);
  expect(costOf(platform.os, 1000)).toBeCloseTo(21e-6, 9);
  expect(costOf(platform.or, 20_000)).toBeCloseTo(30e-6, 9);
  expect(costOf(platform.ois, 1000)).toBeCloseTo(6e-6, 9);
});
