import { JobWatch } from "./watch";

/** Both ranks have entered fence 0 of context 5, and wait for a slow window service. */
function inFence(rank: number, places) {
  const lists = { outside: [], awaitedRanks: [], locks: [], traffic: [], recent: [], unreceived: [] };
  const wait = { name: "fence", context: 5, scope: "window", sequence: 0, awaitedRanks: [], awaited: true };
  return {
    ...lists,
    rank,
    blocked: true,
    waits: [wait],
    scopes: [{ context: 5, name: "window", members: [0, 1], fence: 0 }],
    positions: places.map(({ context }) => ({ context, rank, collectives: 0, fences: 1, calls: [] })),
  };
}

test("ranks that wait in one fence are not deadlocked, though they answer a poll late", () => {
  const [polls, causes] = [[], []];
  let endRound;
  const job = {
    members: [{}, {}],
    worldSize: 2,
    failed: new Map(),
    poll: (rank, poll) => polls.push([rank, poll]),
    fail: (cause) => causes.push(cause.detail),
  };
  const vigilance = { pollSeconds: 1, leaseSeconds: 100, warningSeconds: 0 };
  const watch = new JobWatch(job, vigilance, (_, expire) => ((endRound = expire), () => undefined));
  const answer = () => {
    for (const [rank, { places }] of polls.splice(0))
      watch.onPulse(rank, { activity: 1, busy: 0, snapshot: inFence(rank, places) });
  };
  for (const step of [endRound, answer, endRound, endRound, answer, endRound, answer, endRound]) step();
  expect(causes).toEqual([]);
});
