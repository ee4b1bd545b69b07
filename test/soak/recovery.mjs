// The runs in which a job must get over its fault, and only the right answer will do.
import { setTimeout as sleep } from "node:timers/promises";

/** Each strikes a running job, and gives the rank that it has put out, if any. */
export const RECOVERIES = {
  async "the coordinator is replaced"(cluster) {
    cluster.coordinator.child.kill("SIGKILL");
    await cluster.replaceCoordinator();
  },
  async "the coordinator is frozen for longer than a lease"({ coordinator }, _plan, leaseSeconds) {
    coordinator.child.kill("SIGSTOP");
    await sleep(1500 * leaseSeconds);
    coordinator.child.kill("SIGCONT");
  },
  async "a rank throws"({ ranks }, { rank }) {
    ranks[rank].child.kill("SIGUSR2");
  },
  async "a pod is deleted"(cluster, plan) {
    const victim = cluster.ranks[plan.rank];
    victim.child.kill("SIGTERM");
    await cluster.startRank(plan.rank, plan);
    return victim;
  },
  async "a pod is cut off"(cluster, plan) {
    const victim = cluster.ranks[plan.rank];
    for (const proxy of victim.proxies) proxy.cut();
    await cluster.startRank(plan.rank, plan);
    return victim;
  },
  async "a pod and the coordinator are lost together"(cluster, plan) {
    const victim = cluster.ranks[plan.rank];
    for (const proxy of victim.proxies) proxy.cut();
    cluster.coordinator.child.kill("SIGKILL");
    await Promise.all([cluster.replaceCoordinator(), cluster.startRank(plan.rank, plan)]);
    return victim;
  },
};

/** What is wrong with the way that the ranks ended, if anything. */
export function objectionToRecovery({ answer }, ranks) {
  const answers = ranks.flatMap(({ stdout }) =>
    [...stdout.matchAll(/^answer (.*)$/gm)].map(([, given]) => given),
  );
  if (answers.some((given) => given !== String(answer)))
    return `wrong result: ${answers.join(", ")}, not ${answer}`;
  if (ranks.some(({ ending }) => ending !== 0)) return "ranks failed that should have gone on";
  return answers.length < ranks.length - 1 ? "ranks succeeded with no answer" : undefined;
}
