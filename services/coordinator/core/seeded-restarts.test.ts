// Supervised jobs under seeded faults. The coordinator, the ranks' lines and the supervisors' reactions are the real
// ones. The pods, their processes and the network are a model that moves once a second.
import { PROTOCOL_VERSION } from "../../../lib/protocol";
import { seededRandom } from "../../../lib/random";
import { reactionTo } from "../../../lib/supervision";
import { setUp } from "../../../test/support/coordinator-stage";
import { byDepth } from "../../../test/support/depth";

const WORK_SECONDS = 30;
const LAST_SECOND = 2000;
const FAULTS = ["throws", "fails after finalize", "is deleted", "is cut off"];

class Pod {
  /** The job's outcome, once the pod has exited with it. */
  ending;
  /** What is to go wrong in its process. */
  flaw;
  isGone = false;
  cutUntil = 0;
  process;
  #coordinator;
  #line;
  #orders;

  constructor(
    readonly job,
    readonly report,
    readonly startsAt: number,
  ) {}

  step(now: number) {
    if (this.isGone || this.ending || now < this.startsAt || now < this.cutUntil) return;
    const coordinator = this.job.stage.current();
    if (this.#coordinator !== coordinator) {
      if (this.job.random() < 0.5) return;
      this.#coordinator = coordinator;
      this.#line = coordinator.supervise({ send: (orders) => (this.#orders = orders) });
      this.process?.rank.comeBack();
    }
    if (this.process) this.#work();
    this.#line.onReport({ ...this.report });
    const reaction = reactionTo(this.#orders, this.report);
    if (reaction !== "ignore") this.report.orders = this.#orders;
    if (reaction === "exit") this.ending = this.#orders.standing;
    if (reaction === "stop" && this.process) this.#exit(143);
    if (reaction === "start") this.#start(this.#orders.standing.attempt);
  }

  cut(until: number) {
    [this.cutUntil, this.#coordinator] = [until, undefined];
    this.process.rank.isDeaf = true;
  }

  delete() {
    this.isGone = true;
    this.process.rank.line.close();
    if (this.#coordinator === this.job.stage.current()) this.#line.onClosed();
  }

  #start(attempt: number) {
    const { firstRank, size, id } = this.report;
    Object.assign(this.report, { started: attempt, exit: undefined });
    const rank = this.job.stage.join(firstRank, { size, attempt, supervisor: id });
    this.process = { rank, attempt, workedSeconds: 0 };
    this.job.processes.push(this.process);
  }

  #work() {
    const { rank } = this.process;
    if (rank.cause() !== undefined) return this.#exit(1);
    if (rank.all("finalized").length > 0) return this.#exit(this.flaw ? 3 : 0);
    if (rank.all("roster").length === 0) return;
    const cause = { code: "MPI_ERR_OTHER", detail: `rank ${this.report.firstRank} threw` };
    if (this.flaw === "throws") rank.send("abort", { exitCode: 1, cause, report: "" });
    else if (++this.process.workedSeconds === WORK_SECONDS)
      rank.send("finalize", { positions: [], sawDisagreement: false, traffic: [] });
  }

  #exit(code: number) {
    this.process.rank.line.close();
    this.process.code = code;
    // A process prints the cause that it has heard, and its supervisor passes its last words on.
    const lastWords = this.process.rank.cause() ?? "";
    this.process = this.flaw = undefined;
    this.report.exit = { code, detail: `exited with code ${code}: ${lastWords}` };
  }
}

function play(seed: number) {
  const random = seededRandom(Math.imul(seed, 0x9e3779b1));
  const below = (count: number) => Math.floor(random() * count);
  const [size, restarts] = [2 + below(3), below(3)];
  const job = { stage: setUp(), random, processes: [] };
  const pods: Pod[] = [];
  const schedule = (firstRank: number, startsAt: number) => {
    const place = {
      firstRank,
      rankCount: 1,
      id: `id-${pods.length}`,
      host: `pod-${firstRank}`,
      node: `node-${firstRank}`,
    };
    const terms = { job: "job", runId: "run", size, restarts, leaseSeconds: 20, startTimeoutSeconds: 3600 };
    pods.push(
      new Pod(job, { ...place, ...terms, faultTolerant: false, protocolVersion: PROTOCOL_VERSION }, startsAt),
    );
  };
  // Some stay Pending for longer than the join timeout.
  for (let rank = 0; rank < size; rank++) schedule(rank, below(random() < 0.1 ? 200 : 5));
  const struck = [];
  let [faultsLeft, outagesLeft, now] = [below(4), below(4), 0];
  const strike = (pod: Pod) => {
    const rank = pod.report.firstRank;
    // A job that loses its coordinator and every pod has nobody left who knows its count of restarts.
    const fault = FAULTS[below(rank === 0 ? 2 : 4)];
    struck.push(rank);
    if (fault === "is deleted") {
      pod.delete();
      schedule(rank, now + 1 + below(40));
    } else if (fault === "is cut off") {
      pod.cut(random() < 0.5 ? Infinity : now + 45 + below(100));
      schedule(rank, now + 70 + below(20));
    } else pod.flaw = fault;
  };
  const isWaiting = (pod: Pod) => !pod.ending && !pod.isGone && pod.cutUntil !== Infinity;
  while (now < LAST_SECOND && pods.some(isWaiting)) {
    job.stage.pass(1);
    now++;
    const working = pods.filter((pod) => isWaiting(pod) && pod.process && !pod.flaw && pod.cutUntil === 0);
    if (working.length > 0 && random() < 0.05 && faultsLeft-- > 0) strike(working[below(working.length)]);
    // Ranks leave once they have heard of the end, and cannot tell a new coordinator.
    const isEnding = pods.some(({ ending, process }) => ending || process?.workedSeconds >= WORK_SECONDS);
    if (!isEnding && random() < 0.03 && outagesLeft-- > 0) job.stage.replace();
    for (const pod of pods.toSorted(() => random() - 0.5)) pod.step(now);
  }
  return {
    size,
    restarts,
    struck,
    processes: job.processes,
    pods,
    unfinished: pods.filter(isWaiting).length,
  };
}

/** What is wrong with the way that the job has ended, if anything. */
function objection({ size, restarts, struck, processes, pods, unfinished }) {
  if (unfinished > 0) return "a pod has not exited";
  const attemptOf = new Map();
  for (const { rank, attempt } of processes) {
    const generation = rank.all("roster")[0]?.generation;
    if (generation && (attemptOf.get(generation) ?? attempt) !== attempt)
      return "a job has ranks of two attempts";
    attemptOf.set(generation, attempt);
  }
  const [{ attempt, exitCode, cause }, ...others] = pods.flatMap(({ ending }) => ending ?? []);
  if (others.some((other) => other.exitCode !== exitCode)) return "the pods disagree on the outcome";
  if (attempt > Math.min(restarts, struck.length))
    return `${struck.length} faults have used ${attempt} restarts`;
  if (exitCode === 0) {
    const successes = processes.filter((process) => process.attempt === attempt && process.code === 0);
    return successes.length === size ? undefined : "it has succeeded though a rank has not";
  }
  if (struck.length <= restarts) return `it has failed with restarts to spare: ${cause}`;
  const [firstLine] = cause.split("\n");
  return struck.some((rank) => new RegExp(`ranks? [\\d, ]*${rank}`).test(firstLine))
    ? undefined
    : `it blames: ${cause}`;
}

test("seeded jobs that lose pods, nodes and coordinators succeed within their restarts, or name a rank that was struck", () => {
  const seeds = Array.from({ length: byDepth({ quick: 50, full: 2000 }) }, (_, index) => index + 1);
  const ends = seeds.map((seed) => {
    const played = play(seed);
    return { seed, problem: objection(played), ...played.pods[0].ending };
  });
  expect(ends.filter(({ problem }) => problem)).toEqual([]);
  const count = (wanted) => ends.filter(wanted).length;
  expect(count(({ exitCode, attempt }) => exitCode === 0 && attempt > 0)).toBeGreaterThan(seeds.length / 10);
  expect(count(({ exitCode }) => exitCode !== 0)).toBeGreaterThan(seeds.length / 10);
});
