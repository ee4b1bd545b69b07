import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { isLoopback, parseAddress } from "../../../lib/address";
import type { Roster } from "../ports/control";

/** Of a file that only some kernels have. */
function readIfThere(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

function readNumbers(path: string): number[] {
  return readIfThere(path)?.trim().split(" ").map(Number) ?? [];
}

/** The cores that a scheduler has bound this process to, such as "0-3". Only Linux tells. */
export function affinity(): string | undefined {
  return /^Cpus_allowed_list:\s*(\S+)/m.exec(readIfThere("/proc/self/status") ?? "")?.[1];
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

/** The cores that this process may use. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(cpuQuota()));
}

/** Whether this rank can poll without taking time from another, or using up its container's quota. */
export function hasCoreToItself(
  { members, rank }: Roster,
  cores = availableParallelism(),
  quota = cpuQuota(),
): boolean {
  const own = members[rank]!;
  const onHost = members.filter(({ host }) => host === own.host);
  const onSameCores = members.filter(
    (member) => (member.host === own.host || member.node === own.node) && member.affinity === own.affinity,
  );
  return onSameCores.length <= cores && onHost.length <= quota;
}

/** Whether a window shard on this machine would find every core taken by a rank. */
export function crowdsOutShard(roster: Roster, cores = availableParallelism(), quota = cpuQuota()): boolean {
  const nearby = roster.windowAddresses.some((address) => isLoopback(parseAddress(address).host));
  return nearby && !hasCoreToItself(roster, cores - 1, quota - 1);
}
