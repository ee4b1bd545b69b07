import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import { ownListener } from "../lib/own-listeners";

export const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** Batch systems send these before they preempt a job. What they mean is up to the program. */
export const USER_SIGNALS = ["SIGUSR1", "SIGUSR2"] as const;

export function signalExitCode(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** Completes "rank 3 …". A SIGKILL that we sent ourselves needs no guess at its reason. */
export function describeKill(signal: NodeJS.Signals, wasOurs = false): string {
  const hint = signal === "SIGKILL" && !wasOurs ? " (the system does that when memory runs out)" : "";
  return `was killed by ${signal}${hint}`;
}

/** Signals a detached child and its own children. False if there is no such group, as on Windows. */
export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): boolean {
  try {
    return pid !== undefined && process.kill(-pid, signal);
  } catch {
    return false;
  }
}

/** Resolves when a service is asked to stop. As a container's first process, Node would ignore the request. */
export function stopSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
}

/** Without a listener, Node answers SIGUSR1 by opening an inspector port that any user of the machine can use. */
export function ignoreDebugSignal(): void {
  process.on(
    "SIGUSR1",
    ownListener(() => undefined),
  );
}
