import { rulesFrom, summarize } from "./findings";

const contest = (family, bytes, fastest, gain) => ({
  family,
  bytes,
  automatic: "binomial",
  automaticSeconds: gain,
  fastest,
  fastestSeconds: 1,
});
const CONTESTS = [
  contest("allreduce", 8, "binomial", 1),
  contest("allreduce", 4096, "tree", 1.02),
  contest("allreduce", 16384, "ring", 1.5),
  contest("allreduce", 65536, "ring", 1.1),
  contest("barrier", 0, "tree", 1.2),
];

test("neighbouring winners share a rule, rules leave no gap, and a small gain is taken for noise", () => {
  const where = { ranks: [4, 4], nodes: [2, 2] };
  expect(rulesFrom(CONTESTS, 4, 2)).toEqual({
    allreduce: [
      { ...where, algorithm: "binomial", bytes: [0, 8192] },
      { ...where, algorithm: "ring", bytes: [8193, 131072] },
    ],
    barrier: [{ ...where, algorithm: "tree" }],
  });
});

test("the summary counts the close cases and names the worst", () => {
  expect(summarize(CONTESTS)).toMatch(
    /within 15% of the fastest in 3 of 5 cases\. The worst is allreduce 16 KiB, 50% slower/,
  );
});
