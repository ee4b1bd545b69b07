/** Without a listener, Node answers SIGUSR1 by opening an inspector port that any user of the machine can use. */
export function ignoreDebugSignal(): void {
  process.on("SIGUSR1", () => undefined);
}
