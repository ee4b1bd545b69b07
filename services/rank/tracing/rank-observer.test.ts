import { MpiError } from "../../../lib/errors";
import { RankObserver } from "./rank-observer";

function job(size: number, firstCalls = 100) {
  const state = { nowMs: 1000, spans: [] };
  const recorder = {
    isTracing: true,
    record: (span) => state.spans.push(span),
    measure() {},
    hurry() {},
    beforeExit: () => () => undefined,
  };
  const ranks = Array.from({ length: size }, (_, rank) => {
    const roster = { job: "j", generation: "g", rank, members: Array(size).fill({}) } as never;
    return new RankObserver({ recorder, roster, nowMs: () => state.nowMs, firstCalls, keptShare: 0 });
  });
  const begin = (rank, name, sequence?) =>
    ranks[rank].began({ name, scope: { id: 0, name: "world" }, sequence } as never);
  const named = (name) => state.spans.filter((span) => span.name === name);
  return { state, ranks, begin, named };
}

test("a rank blames the one that was late, and not the neighbour that passed its data on", () => {
  const { state, ranks, begin, named } = job(3);
  const [first, second] = [begin(0, "allreduce", 0), begin(1, "allreduce", 0)];
  second.matched(0, first.trace);
  state.nowMs += 300;
  const late = begin(2, "allreduce", 0);
  late.matched(1, second.trace);
  second.matched(2, late.trace);
  first.matched(1, second.trace);
  state.nowMs += 10;
  for (const call of [first, second, late]) call.ended(false);
  for (const rank of ranks) rank.left(undefined);

  const waits = named("allreduce").map(({ attributes }) => [
    attributes["rankwire.waited_for"],
    attributes["rankwire.wait_seconds"],
  ]);
  expect(waits).toEqual([
    [2, 0.3],
    [2, 0.3],
    [undefined, 0],
  ]);
  expect(
    state.spans.slice(-3).map(({ name, startMs, endMs }) => [name, Math.round(endMs - startMs)]),
  ).toEqual([
    ["rank 0 waited for rank 2", 310],
    ["rank 1 waited for rank 2", 310],
    ["rank 2 waited", 10],
  ]);
});

test("past its first calls, a receive is kept just when its send was", () => {
  const { begin, named } = job(2, 1);
  begin(1, "probe").ended(false);
  for (let round = 0; round < 3; round++) {
    const [receive, send] = [begin(1, "recv"), begin(0, "send")];
    receive.matched(0, send.trace);
    for (const call of [send, receive]) call.ended(false);
  }
  expect(named("send")).toHaveLength(1);
  expect(named("recv")).toMatchObject([{ links: [{ spanId: named("send")[0].spanId }] }]);
});

test("calls that fail are kept though unsampled, up to 100, with their class and not their message", () => {
  const { state, begin, named } = job(1, 0);
  begin(0, "send").ended(true, new Error("private"));
  for (let count = 0; count < 200; count++)
    begin(0, "send").ended(true, new MpiError("MPI_ERR_TAG", "private"));
  expect(named("send").map(({ error }) => error)).toEqual(["Error", ...Array(99).fill("MPI_ERR_TAG")]);
  expect(JSON.stringify(state.spans)).not.toContain("private");
});

test("calls that overlap count once in the time waited", () => {
  const { state, ranks, begin, named } = job(1, 0);
  const calls = [begin(0, "recv"), begin(0, "recv")];
  state.nowMs += 40;
  for (const call of calls) call.ended(false);
  state.nowMs += 60;
  ranks[0].left(undefined);
  expect(named("rank 0 waited")[0].attributes).toMatchObject({
    "rankwire.calls": 2,
    "rankwire.wait_seconds": 0.04,
    "rankwire.busy_seconds": 0.06,
  });
});

/** The ranks enter in the order of their delays, and each then hears from all. */
function allreduce({ state, begin }, sequence, delaysMs) {
  const startMs = state.nowMs;
  const order = [...delaysMs.keys()].sort((a, b) => delaysMs[a] - delaysMs[b]);
  const entered = order.map((rank) => {
    state.nowMs = startMs + delaysMs[rank];
    const [call, envelope] = [begin(rank, "allreduce", sequence), { trace: undefined }];
    envelope.trace = call.trace;
    call.sent(0, envelope);
    return { rank, call, envelope };
  });
  state.nowMs += 0.1;
  for (const { call } of entered) {
    for (const { rank, envelope } of entered) call.matched(rank, envelope.trace);
    call.ended(false);
  }
}

test("a stall that the sampler passes over is kept on every rank that waited, and the summary blames it", () => {
  const traced = job(4);
  for (let step = 0; step < 600; step++)
    allreduce(traced, step, [0, step === 450 ? 8000 : 0, 0, step < 100 ? 15 : 0]);
  for (const rank of traced.ranks) rank.left(undefined);
  const stalls = traced.named("waiting for rank 1");
  expect(stalls.map(({ attributes }) => attributes["rankwire.rank"])).toEqual([0, 2, 3]);
  for (const { startMs, endMs } of stalls) expect(endMs - startMs).toBeCloseTo(8000);
  expect(traced.state.spans.slice(-4).map(({ name }) => name)).toEqual([
    "rank 0 waited for rank 1",
    "rank 1 waited for rank 3",
    "rank 2 waited for rank 1",
    "rank 3 waited for rank 1",
  ]);
});

test("the summary adds up waits too short to be kept, and names nobody if no rank has most of the blame", () => {
  const summary = (delaysAt) => {
    const traced = job(4, 0);
    for (let step = 0; step < 300; step++) allreduce(traced, step, delaysAt(step));
    traced.ranks[0].left(undefined);
    expect(traced.named("allreduce")).toEqual([]);
    return traced.state.spans.at(-1).name;
  };
  expect(summary(() => [0, 0, 2, 0])).toBe("rank 0 waited for rank 2");
  expect(summary((step) => [0, 0, 0, 0].with(1 + (step % 3), 2))).toBe("rank 0 waited");
});

test.each([
  ["alike", () => 20, 50],
  ["ever longer", (step) => 10 + step / 10, 50 * 22],
])("of 10,000 slow calls that are %s, few are kept, and a far longer one still is", (_, delayAt, most) => {
  const traced = job(2, 0);
  for (let step = 0; step < 10_000; step++) allreduce(traced, step, [0, delayAt(step)]);
  allreduce(traced, 10_000, [0, 5000]);
  const kept = traced.named("waiting for rank 1");
  expect(kept.length).toBeLessThanOrEqual(most + 1);
  expect(kept.at(-1).endMs - kept.at(-1).startMs).toBeCloseTo(5000);
});

test("a receive that stands open while the program works is no wait", () => {
  const { state, ranks, begin, named } = job(2);
  const standing = begin(0, "recv");
  state.nowMs += 500;
  begin(0, "put").ended(false);
  state.nowMs += 20;
  standing.matched(1, begin(1, "send").trace);
  standing.ended(false);
  ranks[0].left(undefined);
  const lengths = ["waiting for rank 1", "rank 0 waited for rank 1"].map((name) =>
    named(name).map(({ startMs, endMs }) => Math.round(endMs - startMs)),
  );
  expect(lengths).toEqual([[20], [20]]);
});
