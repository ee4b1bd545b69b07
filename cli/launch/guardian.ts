// A launcher that is killed outright cannot stop its ranks, and a rank that never yields cannot notice. A
// watching thread would cost each rank about 10 MB; one shell that waits for a pipe to close costs nothing.
import { spawn } from "node:child_process";

// Each line of input replaces the list of process groups. $1 is the grace period in whole seconds.
const SCRIPT = `
while read -r line; do groups=$line; done
[ -z "$groups" ] || { kill -s TERM -- $groups; kill -s CONT -- $groups; }
rm -rf -- "$2"
[ -n "$groups" ] || exit 0
waited=0
while [ "$waited" -lt "$1" ]; do
  sleep 1
  waited=$((waited + 1))
  alive=
  for group in $groups; do kill -s 0 -- "$group" && alive="$alive $group"; done
  groups=$alive
  [ -n "$groups" ] || exit 0
done
kill -s KILL -- $groups
`;

export interface Guardian {
  /** Names the process groups to end if this process dies. */
  guard(groups: readonly number[]): void;
}

/** The guardian also removes `folder`. */
export function startGuardian(graceSeconds: number, folder: string): Guardian {
  const args = ["-c", SCRIPT, "rankwire-guardian", String(Math.ceil(graceSeconds)), folder];
  // In a session of its own, it outlives a signal to the launcher's whole process group.
  const shell = spawn("/bin/sh", args, { detached: true, stdio: ["pipe", "ignore", "ignore"] });
  // Where there is no shell, ranks still end once they see that the coordinator is gone.
  shell.on("error", () => undefined).unref();
  shell.stdin.on("error", () => undefined);
  return { guard: (groups) => shell.stdin.write(`${groups.map((group) => -group).join(" ")}\n`) };
}
