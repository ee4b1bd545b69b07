// The rules of rebuilding a job and of restarting it, each as a short script against real lines.
import { CONTEXTS_PER_EPOCH } from "../../../lib/protocol";
import { Phase, Task } from "../../../lib/supervision";
import { setUp } from "../../../test/support/coordinator-stage";
import { DECISIONS_PER_ROLL_CALL } from "./roll-calls";

const agree = (rank, flags: number, more = {}) =>
  rank.send("agree", { requestId: 1, context: 0, sequence: 0, members: [], flags, shrink: false, ...more });
const allocate = (rank, requestId: number, askers: number) =>
  rank.send("allocateContext", { requestId, parent: 0, sequence: requestId, colour: 0, askers });

describe("a new coordinator", () => {
  test("repeats an agreement that one survivor has heard, though a rank that had a say has died since", () => {
    const { start, replace, pass } = setUp();
    const ranks = start({ faultTolerant: true });
    ranks[1].isDeaf = true;
    [0b111, 0b110, 0b011].forEach((flags, rank) => agree(ranks[rank], flags));
    replace();
    ranks[1].comeBack();
    ranks[0].comeBack();
    pass(39);
    expect(ranks[1].all("agreed")).toEqual([]);
    pass(1);
    expect(ranks[1].all("agreed")).toMatchObject([{ flags: 0b010, failed: [] }]);
    expect(ranks[1].all("rankFailed")[0].cause.detail).toMatch(
      "rank 2 on pod-2 (node node-2) did not come back",
    );
  });

  test("gives a late asker the context that the others have, and nobody one that a dead rank had", () => {
    const { start, replace, pass } = setUp();
    const ranks = start({ faultTolerant: true });
    allocate(ranks[0], 1, 2);
    allocate(ranks[2], 2, 1);
    replace();
    for (const rank of ranks.slice(0, 2)) rank.comeBack();
    allocate(ranks[1], 1, 2);
    allocate(ranks[1], 3, 1);
    pass(40);
    const contexts = ranks.map((rank) => rank.all("contextAllocated").map(({ context }) => context));
    expect(contexts).toEqual([[2], [2, 2 + CONTEXTS_PER_EPOCH], [3]]);
  });

  test("learns from a newcomer, too, how many coordinators have given out contexts", () => {
    const { start, join, replace, resumes } = setUp();
    const founders = start({ faultTolerant: true });
    replace();
    for (const rank of founders) rank.comeBack();
    const newcomer = join(3, { isNewcomer: true, faultTolerant: true });
    for (const rank of founders) agree(rank, 0, { grow: true });
    replace();
    newcomer.comeBack();
    expect(resumes.at(-1)).toMatchObject({ roster: { rank: 3 }, epoch: 1 });
  });

  test("is sent few decisions however many were made, and all that a rank has not confirmed", () => {
    const { start, replace, resumes } = setUp();
    const ranks = start();
    allocate(ranks[0], 1, 2);
    for (let id = 2; id < 10 * DECISIONS_PER_ROLL_CALL; id++) allocate(ranks[0], id, 1);
    replace();
    for (const rank of ranks) rank.comeBack();
    expect(resumes[0].decisions.length).toBeLessThanOrEqual(2 * DECISIONS_PER_ROLL_CALL);
    allocate(ranks[1], 1, 2);
    expect(ranks[1].all("contextAllocated")).toMatchObject([{ context: 2 }]);
  });

  test("keeps out a rank that only some knew to have failed", () => {
    const { start, replace } = setUp();
    const ranks = start({ faultTolerant: true });
    ranks[1].isDeaf = ranks[2].isDeaf = true;
    ranks[0].send("peerLost", { rank: 2, cause: { code: "MPI_ERR_PROC_FAILED", detail: "cut off" } });
    replace();
    for (const rank of ranks.toReversed()) rank.comeBack();
    expect(ranks.map((rank) => rank.all("rankFailed").length)).toEqual([1, 1, 0]);
    expect(ranks.map((rank) => rank.cause())).toEqual([undefined, undefined, "cut off"]);
  });

  test("lets no minority go on alone", () => {
    const { start, replace, pass } = setUp();
    const [alone] = start({ faultTolerant: true });
    replace();
    alone.comeBack();
    pass(40);
    expect(alone.cause()).toMatch("at least half of its ranks");
  });

  test("welcomes a rank whose roster was lost, and turns away an older generation", () => {
    const { join, start, replace } = setUp();
    const [old] = start();
    replace();
    const late = Object.assign(join(0), { isDeaf: true });
    const ranks = [late, join(1), join(2)];
    replace();
    for (const rank of [old, ...ranks]) rank.comeBack();
    expect(late.all("roster")).toMatchObject([{ generation: "generation-2", rank: 0 }]);
    expect([old, ...ranks].map((rank) => rank.cause())).toEqual([
      expect.stringMatching("started again"),
      ...ranks.map(() => undefined),
    ]);
  });

  test("does not end a rank that computes, and has not come back yet", () => {
    const { current } = setUp();
    expect(current().renew({ job: "job", generation: "earlier", rank: 0, recent: [] }).ended).toBeUndefined();
  });
});

test("a coordinator that was only frozen gathers the job anew, and blames nobody", () => {
  const { start, settle } = setUp();
  const ranks = start();
  ranks[0].line.abandon("silent");
  settle();
  for (const rank of ranks) agree(rank, 1);
  expect(ranks.map((rank) => rank.cause() ?? rank.all("agreed")[0].flags)).toEqual([1, 1, 1]);
});

describe("supervisors", () => {
  const running = (fields = {}) => {
    const stage = setUp();
    const crew = [0, 1].map((rank) => stage.supervise(rank, fields));
    for (const supervisor of crew) supervisor.start();
    const joinAs = (rank, attempt = 0, supervisor = `supervisor-${rank}`) =>
      stage.join(rank, { size: 2, attempt, supervisor, faultTolerant: fields.faultTolerant === true });
    return { ...stage, crew, joinAs };
  };

  test("start together, and none exits before all have succeeded", () => {
    const { supervise } = setUp();
    const first = supervise(0);
    expect(first.state()).toEqual([0, Task.Wait]);
    const crew = [first, supervise(1)];
    for (const supervisor of crew) supervisor.start();
    first.exit(0);
    expect(first.state()).toEqual([0, Task.Run]);
    crew[1].exit(0);
    expect(first.orders).toMatchObject({ task: Task.Exit, standing: { exitCode: 0 } });
  });

  test("start again without a silent one once it is replaced, and neither it nor its rank gets back in", () => {
    const { crew, supervise, pass, joinAs } = running();
    const ranks = [joinAs(0), joinAs(1)];
    pass(20, () => crew[0].tell());
    expect(ranks[0].cause()).toMatch("rank 1 on pod-1 (node node-1) has been silent for 20 s");
    crew[0].exit(1);
    pass(600, () => crew[0].tell());
    expect(crew[0].orders).toMatchObject({ task: Task.Wait, notice: "waiting for rank 1 to start" });
    expect(supervise(1, { id: "replacement" }).state()).toEqual([1, Task.Run]);
    crew[1].tell();
    expect(crew[1].state()).toEqual([1, Task.Wait]);
    for (const attempt of [0, 1]) expect(joinAs(1, attempt).cause()).toMatch("this rank is stale");
    expect(joinAs(1, 1, "replacement").cause()).toBeUndefined();
  });

  test("give up once on a rank that never starts, whatever restarts are left", () => {
    const { supervise, pass } = setUp();
    const first = supervise(0, { restarts: 5, startTimeoutSeconds: 300 });
    pass(299, () => first.tell());
    expect(first.state()).toEqual([0, Task.Wait]);
    pass(1, () => first.tell());
    const standing = {
      attempt: 0,
      exitCode: 1,
      cause: expect.stringMatching("gave up waiting for rank 1 to start"),
    };
    for (const { orders } of [first, supervise(1, { restarts: 5 })])
      expect(orders).toMatchObject({ task: Task.Exit, standing });
  });

  test("fail the attempt when one exits without joining", () => {
    const { crew, joinAs } = running({ restarts: 0 });
    const waiting = joinAs(0);
    crew[1].exit(0);
    crew[0].exit(1);
    expect(crew[0].orders.standing).toMatchObject({
      phase: Phase.Ended,
      exitCode: 1,
      cause: expect.stringMatching("without joining"),
    });
    expect(waiting.all("roster")).toEqual([]);
  });

  test("give a new coordinator the count of restarts, even if a fresh pod reaches it first", () => {
    const { crew, replace, supervise, pass } = running();
    for (const supervisor of crew) supervisor.exit(3);
    for (const supervisor of crew) supervisor.start();
    replace();
    const fresh = supervise(1, { id: "replacement" });
    crew[0].connect();
    crew[0].exit(0);
    pass(41, () => [crew[0], fresh].forEach((supervisor) => supervisor.tell()));
    const standing = {
      attempt: 1,
      phase: Phase.Ended,
      cause: expect.stringMatching("rank 1 did not come back"),
    };
    expect(fresh.orders).toMatchObject({ task: Task.Exit, standing });
  });

  test("learn the cause of a failure that a new coordinator has heard of before they came", () => {
    const { crew, replace, joinAs } = running({ restarts: 0 });
    const ranks = [joinAs(0), joinAs(1)];
    replace();
    for (const rank of ranks) rank.comeBack();
    ranks[1].send("abort", { exitCode: 5, cause: { code: "MPI_ERR_OTHER", detail: "its own" }, report: "" });
    for (const supervisor of crew) {
      supervisor.connect();
      supervisor.exit(137);
    }
    expect(crew[1].orders).toMatchObject({ task: Task.Exit, standing: { exitCode: 5, cause: "its own" } });
  });

  test("succeed in a fault-tolerant job that has lost one, whose replacement waits to join", () => {
    const { crew, supervise, joinAs, settle } = running({ faultTolerant: true, restarts: 0 });
    const ranks = [joinAs(0), joinAs(1)];
    crew[1].line.onClosed();
    ranks[1].line.close();
    settle();
    const replacement = supervise(1, { id: "replacement", faultTolerant: true, restarts: 0 });
    expect(replacement.state()).toEqual([0, Task.Join]);
    replacement.start();
    ranks[0].send("finalize", { positions: [], sawDisagreement: false, traffic: [] });
    replacement.exit(1);
    crew[0].exit(0);
    expect(replacement.orders).toMatchObject({ task: Task.Exit, standing: { exitCode: 0 } });
  });

  test("of a job that is run again under its name start afresh", () => {
    const { crew, supervise } = running({ restarts: 0 });
    const early = supervise(0, { runId: "next", id: "early" });
    expect(early.orders.notice).toBe('waiting for another job "job" to end');
    for (const supervisor of crew) supervisor.line.onClosed();
    early.tell();
    supervise(1, { runId: "next" });
    expect(early.state()).toEqual([0, Task.Run]);
  });

  test.each([
    [{ protocolVersion: 1 }, /speaks protocol 1/],
    [{ size: 3 }, /differ in --size/],
    [{ restarts: 5 }, /differ in --restarts/],
    [{ rankCount: 2 }, /no 2 ranks from rank 1/],
  ])("are refused for %j", (fields, notice) => {
    const { supervise } = setUp();
    supervise(0);
    expect(supervise(1, fields).orders).toMatchObject({
      task: Task.Refused,
      notice: expect.stringMatching(notice),
    });
  });
});
