import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isLoopback, parseAddress } from "../../../lib/address";
import type { Roster } from "../ports/control";

function readNumbers(path: string): number[] {
  try {
    return readFileSync(path, "utf8").trim().split(" ").map(Number);
  } catch {
    return [];
  }
}

/** The container's CPU limit in cores, from cgroup v2 or v1, where "max" and -1 mean none. */
function cpuQuota(): number {
  const [quota = NaN, period = NaN] = [
    ...readNumbers("/sys/fs/cgroup/cpu.max"),
    ...readNumbers("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"),
    ...readNumbers("/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
  ];
  return quota > 0 ? quota / period : Infinity;
}

/** The cores that this host or container may use. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(cpuQuota()));
}

/** Whether this rank can poll without taking time from another, or using up its container's quota. */
export function hasCoreToItself(
  { members, rank }: Roster,
  cores = availableParallelism(),
  quota = cpuQuota(),
): boolean {
  const { host, node } = members[rank]!;
  const onHost = members.filter((member) => member.host === host).length;
  const onNode = members.filter((member) => member.host === host || member.node === node).length;
  return onNode <= cores && onHost <= quota;
}

/** Whether a window replica on this machine would find every core taken by a rank. */
export function crowdsOutReplica(
  roster: Roster,
  cores = availableParallelism(),
  quota = cpuQuota(),
): boolean {
  const nearby = roster.windowAddresses.some((address) => isLoopback(parseAddress(address).host));
  return nearby && !hasCoreToItself(roster, cores - 1, quota - 1);
}
