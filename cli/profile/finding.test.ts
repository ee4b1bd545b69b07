// Jobs on paper, whose right answer is a matter of arithmetic.
import { DEALING } from "../../services/rank/patterns/parallel-map/messages";
import type { RankProfile } from "../../services/rank/profiling/format";
import { findingOf } from "./finding";
import { combine } from "./job-profile";
import { profilePage } from "./page";

/** Each rank computes for its time in `solve`, and then waits in one barrier for the slowest. */
function balanceOf(workMs: number[]): RankProfile[] {
  const endMs = Math.max(...workMs);
  const slowest = workMs.indexOf(endMs);
  return workMs.map((ms, rank) => {
    const times = { calls: 1, waitMs: endMs - ms, transferMs: 0 };
    const longest = { ms: times.waitMs, fromMs: ms, rank: slowest };
    return {
      ...{ version: 1, generation: "g", rank, size: workMs.length, isCrowded: false, isFinal: true },
      ...{ startMs: 0, endMs, flows: [] },
      sites: [
        {
          call: "barrier",
          line: "a.ts:9",
          bytes: 0,
          ...times,
          longest,
          blameMs: { [slowest]: times.waitMs },
        },
      ],
      stretches: [{ startMs: 0, computeMs: ms, ...times, site: 0, latecomer: slowest }],
      functions: [{ name: "solve", line: "a.ts:2", ms }],
    };
  });
}

test("perfect balance saves the difference between the slowest rank and the mean", () => {
  expect(findingOf(combine(balanceOf([1000, 1000, 4000, 1000])))).toBe(
    "The others wait for rank 2 in barrier at a.ts:9: it spends an extra 3 s in solve (a.ts:2). " +
      `Perfect balance would save about ${Math.round(100 * (1 - 1750 / 4000))}% of the job's time.`,
  );
});

test("a job in balance blames nobody", () => {
  expect(findingOf(combine(balanceOf([1000, 1010, 990])))).toMatch(/^No rank holds the others up\. .* solve/);
});

/** Rank 0 only deals, and so waits for its workers from start to end. */
function sweepOf(workMs: number[]): RankProfile[] {
  return balanceOf([0, ...workMs]).map((profile) => ({
    ...profile,
    sites: [{ ...profile.sites[0], call: profile.rank === 0 ? DEALING : "parallelMap" }],
  }));
}

test("an even sweep blames no worker for its root's waits", () => {
  expect(findingOf(combine(sweepOf([1000, 1010])))).toMatch(/^No rank holds the others up\. .* solve/);
});

test("an uneven sweep names its slow worker, and counts only the workers' time", () => {
  expect(findingOf(combine(sweepOf([1000, 5000])))).toBe(
    "The others wait for rank 2 in parallelMap at a.ts:9: it spends an extra 4 s in solve (a.ts:2). " +
      "Perfect balance would save about 40% of the job's time.",
  );
});

test("a rank whose functions do not explain its delay is said to be outside them", () => {
  const [first, late] = balanceOf([1000, 4000]);
  const finding = findingOf(combine([first, { ...late, functions: first.functions }]));
  expect(finding).toMatch(/rank 1 .* extra 3 s outside the program's functions/);
});

test("a rank that left no profile is missed, and the others are not blamed in its place", () => {
  const job = combine(balanceOf([1000, 1000, 4000]).slice(0, 2));
  expect(findingOf(job)).toMatch(/^The others wait for rank 2 in barrier at a.ts:9/);
  expect(profilePage("a.ts", job, "")).toContain("There is no profile of rank 2.");
});

test("the page of 256 ranks that all exchange data stays under 3 MB", () => {
  const ranks = [...Array(256).keys()];
  const profiles = balanceOf(ranks.map((rank) => 1000 + rank)).map((profile) => ({
    ...profile,
    stretches: ranks
      .slice(0, 64)
      .map((at) => ({ ...profile.stretches[0], startMs: at * Math.PI, transferMs: 1 / 3 })),
    flows: ranks.map((to) => ({ from: profile.rank, to, messages: 1000, bytes: 123_456_789 })),
  }));
  expect(profilePage("a.ts", combine(profiles), "").length).toBeLessThan(3e6);
});
