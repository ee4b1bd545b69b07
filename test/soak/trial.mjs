// One run: start a job, strike it, and judge how it ends.
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster } from "./cluster.mjs";
import { objectionToRecovery, RECOVERIES } from "./recovery.mjs";

const PAUSE_MS = 200;
/** Several times the longest wait that a fault can cause, which is the join timeout and a lease. */
const PATIENCE_LEASES = 20;

async function strike({ fault }, victim) {
  if (fault === "cut") for (const proxy of victim.proxies) proxy.cut();
  else if (fault === "cut from the coordinator") victim.control.cut();
  else if (fault === "cut from its peers") victim.peers.cut();
  else victim.child.kill(fault === "kill" ? "SIGKILL" : "SIGSTOP");
  if (fault === "pause") await sleep(PAUSE_MS).then(() => victim.child.kill("SIGCONT"));
}

async function allEnd(members, seconds) {
  const patience = new AbortController();
  const timeout = sleep(seconds * 1000, false, { signal: patience.signal }).catch(() => false);
  const haveEnded = await Promise.race([Promise.all(members.map(({ ended }) => ended)), timeout]);
  patience.abort();
  return haveEnded;
}

/** What is wrong with the way that the job ended, if anything. */
function objection(plan, ranks) {
  const { victim, rank, fault, round, isTolerant, answer } = plan;
  const blame = {
    rank: new RegExp(`rank ${rank}\\b`),
    coordinator: /coordinator at/,
    shard: /window shard at/,
    redis: /Redis at/,
  }[victim];
  const isVictim = (index) => victim === "rank" && index === rank;
  // Before the roster there is no job to go on with.
  const mustFinish = fault === "pause" || (isTolerant && round > 0);
  const losses = ranks.filter(({ ending }) => ending !== 0).length;
  if (mustFinish && losses > Number(fault !== "pause")) return "ranks failed that should have gone on";
  for (const [index, { ending, stdout, stderr }] of ranks.entries()) {
    const given = /^answer (.*)$/m.exec(stdout)?.[1];
    if (given !== undefined && given !== String(answer))
      return `wrong result on rank ${index}: ${given}, not ${answer}`;
    if (ending === 0 ? given !== undefined : isVictim(index) && fault === "kill") continue;
    if (ending === 0) return `rank ${index} succeeded with no answer`;
    if (!/^rankwire: /m.test(stderr)) return `rank ${index} ended with ${ending} and no cause`;
    // Ranks that come after a join has timed out miss those who have left.
    const isNamed = blame.test(stderr) || (round === 0 && /did not form/.test(stderr));
    if (!isVictim(index) && !isNamed) return `the cause on rank ${index} does not name the victim`;
  }
  return undefined;
}

/** Gives `{ outcome }`, which is "right answer" or "named cause", or else `{ problem, log }`. */
export async function runTrial(plan, leaseSeconds) {
  const cluster = new Cluster(leaseSeconds);
  const patienceSeconds = PATIENCE_LEASES * leaseSeconds;
  const trouble = (problem) => ({
    problem,
    log: cluster.ranks
      .map(({ ending, stdout, stderr }, rank) => `rank ${rank}: ${ending ?? "running"}\n${stdout}${stderr}`)
      .join("\n"),
  });
  try {
    await cluster.start(plan);
    const { ranks } = cluster;
    const victim = plan.victim === "rank" ? ranks[plan.rank] : cluster[plan.victim];
    if (
      plan.round > 0 &&
      !(await allEnd(
        [{ ended: ranks[0].printed(new RegExp(`^round ${plan.round}$`, "m")) }],
        patienceSeconds,
      ))
    )
      return trouble("hang before the fault");
    await sleep(plan.delayMs);
    if (plan.recovery) {
      const lost = await RECOVERIES[plan.recovery](cluster, plan, leaseSeconds);
      const remaining = ranks.filter((rank) => rank !== lost);
      if (!(await allEnd(remaining, patienceSeconds))) return trouble("hang");
      const problem = objectionToRecovery(plan, remaining);
      return problem ? trouble(problem) : { outcome: "right answer" };
    }
    await strike(plan, victim);

    const awake = ranks.filter((rank) => rank !== victim || plan.fault !== "stop");
    if (!(await allEnd(awake, patienceSeconds))) return trouble("hang");
    // Whatever was frozen must find out by itself that the job is over.
    victim.child.kill("SIGCONT");
    if (!(await allEnd(ranks, patienceSeconds))) return trouble("orphan rank");
    const services = cluster.members.filter((member) => !ranks.includes(member));
    if (services.some((service) => service !== victim && service.ending !== undefined))
      return trouble("a service died");
    for (const { child } of services) child.kill("SIGTERM");
    if (!(await allEnd(services, patienceSeconds))) return trouble("orphan service");

    const problem = objection(plan, ranks);
    if (problem) return trouble(problem);
    const others = ranks.filter((rank) => rank !== victim);
    return { outcome: others.some(({ ending }) => ending === 0) ? "right answer" : "named cause" };
  } finally {
    await cluster.destroy();
  }
}
