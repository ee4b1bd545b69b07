import { Stretches } from "./stretches";

test.each([
  [2, 2000],
  [256, 64],
])(
  "on %d ranks, a timeline keeps %d stretches at most, all of the time, and one long wait by itself",
  (size, most) => {
    const stretches = new Stretches(size);
    let startMs = 0;
    for (let call = 0; call < 200_000; call++) {
      const [waitMs, latecomer] = call === 150_000 ? [8000, 1] : [0.25, 0];
      stretches.add({ startMs, computeMs: 0.5, waitMs, transferMs: 0.25, calls: 1, site: 0, latecomer });
      startMs += 0.75 + waitMs;
    }
    const total = (key) => stretches.list.reduce((sum, stretch) => sum + stretch[key], 0);
    expect(stretches.list.length).toBeLessThanOrEqual(most);
    expect(["calls", "computeMs", "waitMs"].map(total)).toEqual([200_000, 100_000, 8000 + 199_999 / 4]);
    expect(stretches.list).toContainEqual(
      expect.objectContaining({ startMs: 150_000, calls: 1, waitMs: 8000, latecomer: 1 }),
    );
  },
);
