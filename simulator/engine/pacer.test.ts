import { performance } from "node:perf_hooks";
import { simulate } from "rankwire";

const mockWarnings = [];
jest.mock("../../services/rank/warnings", () => ({ warnerFor: () => (text) => mockWarnings.push(text) }));

test("a deadlock that a timer hides gets one warning, and is reported once the timer is gone", async () => {
  let nowMs = 0;
  const clock = jest.spyOn(performance, "now").mockImplementation(() => (nowMs += 1000));
  const run = simulate({ size: 2 }, (world) => {
    if (world.rank === 1) {
      const timer = setInterval(() => nowMs > 200_000 && clearInterval(timer), 1);
    }
    return world.recv();
  });
  await expect(run.finally(() => clock.mockRestore())).rejects.toThrow("deadlock");
  expect(mockWarnings).toEqual([expect.stringMatching(/for 30 s, .* timers of rank 1 /)]);
});
