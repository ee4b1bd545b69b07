import { ownListener } from "../lib/own-listeners";

/** Without a listener, Node answers SIGUSR1 by opening an inspector port that any user of the machine can use. */
export function ignoreDebugSignal(): void {
  process.on(
    "SIGUSR1",
    ownListener(() => undefined),
  );
}
