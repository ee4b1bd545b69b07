import { MAX_RANKS, FIRST_ALLOCATED_CONTEXT, PROTOCOL_VERSION } from "../../../lib/protocol";
import { Coordinator, MAX_JOBS } from "./coordinator";

const VIGILANCE = { pollSeconds: 1, leaseSeconds: 20, warningSeconds: 0, tolerateDeadlock: false };

/** A coordinator on a clock that the test turns. */
function setUp() {
  let now = 0;
  let generations = 0;
  const timers = new Set<{ at: number; expire: () => void }>();
  const failures = [];
  const coordinator = new Coordinator({
    windowAddresses: ["windows:1"],
    newGeneration: () => `generation-${++generations}`,
    after(seconds, expire) {
      const timer = { at: now + seconds, expire };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    onJobFailed: (_job, failure) => failures.push(failure),
  });
  const pass = (seconds, each = () => undefined) => {
    for (const end = now + seconds; now < end; each()) {
      now++;
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.expire();
    }
  };
  const join = ({ node = "node", ...fields }) => {
    const events = [];
    const line = coordinator.attend({ send: (event) => events.push(event) });
    const send = ($case, value) => line.onRequest({ $case, value });
    const member = { address: "", node, process: "", host: `host-${fields.rank ?? node}` };
    const defaults = { job: "job", size: 3, protocolVersion: PROTOCOL_VERSION, timeoutSeconds: 10 };
    send("join", { ...defaults, faultTolerant: false, member, ...fields });
    const all = ($case) => events.filter((event) => event.$case === $case).map(({ value }) => value);
    return { send, all, close: () => line.onClosed(), cause: () => all("jobFailed")[0]?.cause.detail };
  };
  const start = (fields = {}) => [0, 1, 2].map((rank) => join({ rank, ...fields }));
  return { coordinator, join, start, pass, failures, timers };
}

const pulse = (rank) => rank.send("pulse", { activity: 0, busy: 0 });
const finalize = (rank) => rank.send("finalize", { positions: [], sawDisagreement: false, traffic: [] });

describe("joining", () => {
  test.each([
    [{ protocolVersion: 0 }, /speaks protocol 0/],
    [{ size: 0 }, /1 to 65536 ranks, not 0/],
    [{ size: MAX_RANKS + 1 }, /not 65537/],
    [{ size: 4 }, /forming with 3 ranks, but this rank expects 4/],
    [{ rank: 3 }, /no rank 3 in a job of 3/],
    [{ rank: 0 }, /rank 0 of job "job" has joined already, from host-0/],
    [{ faultTolerant: true }, /differ in RANKWIRE_FAULT_TOLERANT/],
  ])("refuses %j, and the job forms all the same", (fields, reason) => {
    const { join } = setUp();
    const first = join({ rank: 0 });
    const refused = join(fields);
    expect(refused.cause()).toMatch(reason);
    refused.close();
    join({});
    join({});
    expect(first.all("roster")).toHaveLength(1);
  });

  test("refuses a job beyond the limit", () => {
    const { join } = setUp();
    for (let job = 0; job < MAX_JOBS; job++) join({ job: String(job) });
    expect(join({}).cause()).toMatch("which is its limit");
  });

  test("gives ranks what they ask for, and the rest to ranks of one node side by side", () => {
    const { join } = setUp();
    const wishes = [{ node: "b" }, { node: "a" }, { node: "z", rank: 0 }, { node: "b" }, { node: "a" }];
    const rosters = wishes.map((wish) => join({ size: 5, ...wish })).map((rank) => rank.all("roster")[0]);
    expect(rosters[0].members.map(({ node }) => node)).toEqual(["z", "a", "a", "b", "b"]);
    expect(rosters.map(({ rank }) => rank).sort()).toEqual([0, 1, 2, 3, 4]);
    rosters.forEach(({ members, rank }, index) => expect(members[rank].node).toBe(wishes[index].node));
  });

  test("times out with a list of who is missing", () => {
    const { join, pass } = setUp();
    const ranks = [0, 4].map((rank) => join({ size: 6, rank }));
    pass(9);
    expect(ranks[0].cause()).toBeUndefined();
    pass(1);
    for (const rank of ranks) expect(rank.cause()).toMatch("2 of 6 ranks joined; missing: ranks 1-3, 5");
  });

  test("lets another process take the place of one that left before the roster", () => {
    const { join } = setUp();
    const first = join({ rank: 0 });
    join({ rank: 1 }).close();
    join({ rank: 1 });
    join({ rank: 2 });
    expect(first.all("roster")).toHaveLength(1);
  });

  test("refuses a replacement in mid-job as stale, even for a rank that has died", () => {
    const { join, start } = setUp();
    const ranks = start({ faultTolerant: true });
    ranks[1].close();
    expect(join({ rank: 1, faultTolerant: true }).cause()).toMatch("this rank is stale");
    expect(ranks[0].cause()).toBeUndefined();
  });
});

test("context IDs are equal for equal keys, and never used twice", () => {
  const ranks = setUp().start();
  const ask = (rank, sequence, colour, askers) => {
    ranks[rank].send("allocateContext", { requestId: 1, parent: 0, sequence, colour, askers });
    return ranks[rank].all("contextAllocated").at(-1).context;
  };
  const ids = [ask(0, 0, 0, 2), ask(2, 0, 1, 1), ask(0, 1, 0, 1), ask(1, 0, 0, 2), ask(1, 0, 0, 1)];
  expect(ids.map((id) => id - FIRST_ALLOCATED_CONTEXT)).toEqual([0, 1, 2, 0, 3]);
});

describe("a job's end", () => {
  test("has one first cause, the same for all", () => {
    const { start, failures } = setUp();
    const ranks = start();
    ranks[2].send("abort", { exitCode: 3, cause: { code: "MPI_ERR_OTHER", detail: "first" }, report: "" });
    ranks[0].send("peerLost", { rank: 1, cause: { code: "MPI_ERR_OTHER", detail: "second" } });
    ranks[1].close();
    expect(failures).toMatchObject([{ rank: 2, exitCode: 3, cause: { detail: "first" } }]);
    for (const rank of ranks) expect(rank.all("jobFailed")).toEqual(failures);
  });

  test("comes when the last rank finalizes, and leaves no timer", () => {
    const { start, timers, failures } = setUp();
    const ranks = start({ vigilance: VIGILANCE });
    ranks.slice(1).forEach(finalize);
    expect(ranks[1].all("finalized")).toEqual([]);
    finalize(ranks[0]);
    for (const rank of ranks) rank.close();
    expect([ranks[1].all("finalized").length, timers.size, failures]).toEqual([1, 0, []]);
  });

  test("frees its name for a new generation, which the old ranks cannot touch", async () => {
    const { start, coordinator } = setUp();
    const old = start();
    old[0].close();
    expect(await coordinator.status("job")).toMatchObject([{ state: "failed", detail: old[1].cause() }]);
    const fresh = start();
    old[1].close();
    expect(fresh[0].all("roster")[0].generation).toBe("generation-2");
    expect(fresh[0].cause()).toBeUndefined();
    const renewal = { job: "job", generation: "generation-1", rank: 2, recent: [] };
    expect(coordinator.renew(renewal).ended.detail).toBe(old[1].cause());
  });

  test("comes to a fault-tolerant job when its last rank dies", () => {
    const { start, failures } = setUp();
    for (const rank of start({ faultTolerant: true })) rank.close();
    expect(failures).toMatchObject([{ rank: 2 }]);
  });
});

describe("a lease", () => {
  test("ends within its time for a silent rank, which is polled only once", () => {
    const { start, pass } = setUp();
    const ranks = start({ vigilance: VIGILANCE });
    const answer = () => [ranks[0], ranks[2]].forEach(pulse);
    pass(18, answer);
    expect(ranks[0].cause()).toBeUndefined();
    pass(2, answer);
    expect(ranks[0].cause()).toMatch("rank 1 on host-1 has been silent for 20 s");
    expect(ranks[1].all("poll")).toHaveLength(1);
  });

  test("lasts while the rank's thread renews it", () => {
    const { start, pass, coordinator } = setUp();
    const ranks = start({ vigilance: VIGILANCE });
    pass(600, () => {
      [ranks[0], ranks[2]].forEach(pulse);
      coordinator.renew({ job: "job", generation: "generation-1", rank: 1, recent: [] });
    });
    expect(ranks[0].cause()).toBeUndefined();
  });

  test("puts only that rank out of a fault-tolerant job, and what it says later counts for nothing", () => {
    const { start, pass } = setUp();
    const ranks = start({ vigilance: VIGILANCE, faultTolerant: true });
    pass(30, () => [ranks[0], ranks[2]].forEach(pulse));
    ranks[1].send("peerLost", { rank: 0, cause: { code: "MPI_ERR_PROC_FAILED", detail: "" } });
    expect(ranks[1].cause()).toMatch("rank 1 on host-1 has been silent");
    expect(ranks[2].all("rankFailed")).toMatchObject([{ rank: 1 }]);
    expect(ranks[0].cause()).toBeUndefined();
  });
});

describe("a malformed request", () => {
  const SNAPSHOT = { rank: 0, finalized: false, unfinishedCalls: 1, blocked: true };
  const LISTS = {
    waits: [],
    outside: [],
    awaitedRanks: [],
    scopes: [],
    locks: [],
    positions: [],
    traffic: [],
    recent: [],
  };
  const pulseOf = (fields) => ({ activity: 0, busy: 0, snapshot: { ...SNAPSHOT, ...LISTS, ...fields } });
  const wait = { name: "recv", context: 0, scope: "world", site: "", awaitedRanks: [9], awaited: true };

  test.each([
    [
      "pulse",
      pulseOf({ waits: [wait] }),
      "rank 1 sent the coordinator a malformed pulse: there is no rank 9",
    ],
    ["pulse", pulseOf({ scopes: undefined }), "cannot follow this job"],
    ["agree", { requestId: 1, context: 0, sequence: 0, members: [1, 3] }, "no rank 3 in a job of 3"],
    ["revoke", { context: 0, members: new Array(1e5).fill(0) }, "lists 100000 ranks of 3"],
    ["peerLost", { rank: 2 ** 32 - 1 }, "malformed peerLost"],
    ["peerLost", { rank: 3 }, "malformed peerLost"],
    ["finalize", {}, "cannot follow this job"],
  ])("%s ends its job with a cause, and no other job (%#)", (kind, value, reason) => {
    const { start, pass } = setUp();
    const vigilance = { ...VIGILANCE, warningSeconds: 1 };
    const [ranks, others] = ["job", "other"].map((job) => start({ job, vigilance }));
    pass(5, () => ranks[1].send(kind, value));
    for (const rank of ranks) expect(rank.cause()).toMatch(reason);
    others.forEach(finalize);
    expect(others[0].all("finalized")).toHaveLength(1);
  });
});
