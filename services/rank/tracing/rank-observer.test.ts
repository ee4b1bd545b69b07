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
